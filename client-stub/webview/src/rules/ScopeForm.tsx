import type { Scope, ScopeList } from "pillion-client";
import { sidecar } from "../rpc/sidecar";
import { attemptIfSure } from "../shell/notices";
import { splitList } from "../text";
import { Button } from "../ui/controls";
import { Field, FormDialog } from "../ui/forms";
import { useForm, type Submitted } from "../ui/useForm";
import { draftOf, setDraft } from "./drafts";
import { tr } from "./tr";

interface Props {
  /** Empty for a new one. */
  name: string;
  scopes: Scope[];
  onSaved: (list: ScopeList, shown: string) => void;
  onClose: () => void;
}

function savedScope(scopes: Scope[], name: string) {
  const { globs = [], includes = [], maxLength = "" } = scopes.find((scope) => scope.name === name) ?? {};
  return { values: { name, globs: globs.join(", "), includes: includes.join(", "), maxLength: String(maxLength) } };
}

export function ScopeForm({ name, scopes, onSaved, onClose }: Props) {
  const latest = async () => savedScope((await sidecar.listScopes()).scopes, name);
  const form = useForm(`scope:${name}`, savedScope(scopes, name), { latest });
  const scope = scopes.find((each) => each.name === name);

  async function save({ values, changes }: Submitted<typeof form.values>) {
    const wanted = values.name.trim();
    // Most disks would take two names that differ only in case for one file.
    const isSame = (other: Scope) => other.name.toLowerCase() === wanted.toLowerCase();
    if (!name && (!wanted || (await sidecar.listScopes()).scopes.some(isSame))) {
      throw new Error(tr("Choose a name that no scope has yet."));
    }
    const list = await sidecar.saveScope({
      name: wanted,
      globs: changes.globs?.replace(/[，、]/g, ","),
      includes: changes.includes === undefined ? undefined : splitList(changes.includes),
      maxLength: changes.maxLength === undefined ? undefined : Number(changes.maxLength),
    });
    onSaved(list, wanted);
  }

  function remove(action: string) {
    const question = scope?.builtIn
      ? tr("Put {name} back as it came? Its saved text stays under Versions.", { name })
      : tr("Remove the scope {name}? Its saved text stays under Versions, should you make it again.", { name });
    const warning = draftOf(name) ? ` ${tr("Your unsaved changes to it are discarded.")}` : "";
    attemptIfSure(question + warning, action, async () => {
      const list = await sidecar.removeScope({ name });
      setDraft(name);
      form.discard();
      onSaved(list, scope?.builtIn ? name : "global");
      onClose();
    });
  }

  const removal = scope?.builtIn ? tr("Reset") : tr("Remove");
  return (
    <FormDialog
      form={form}
      title={name ? tr("Edit the scope {name}", { name }) : tr("New scope")}
      submit={name ? undefined : tr("Create")}
      actions={scope && <Button onClick={() => remove(removal)}>{removal}</Button>}
      onSubmit={save}
      onClose={onClose}
    >
      {!name && <Field label={tr("Name")} placeholder="frontend" required {...form.bind("name")} />}
      <Field
        label={tr("File patterns")}
        placeholder="*.tsx, *.css"
        hint={tr("Optional. Attaching a matching file turns the scope on.")}
        code
        {...form.bind("globs")}
      />
      <div class="pair">
        <Field
          label={tr("Scopes that come with it")}
          hint={tr("Optional, with commas between them")}
          code
          {...form.bind("includes")}
        />
        <Field
          label={tr("Longest text, in characters")}
          placeholder={tr("As the personal rules")}
          type="number"
          {...form.bind("maxLength")}
        />
      </div>
    </FormDialog>
  );
}
