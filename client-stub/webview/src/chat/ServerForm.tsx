/** What an MCP server asks the person. All its text is the server's, and shows as plain text under its name. */

import { MessageCircleQuestion } from "lucide-preact";
import type { AskUserParams, FormField, UserAnswer } from "pillion-client";
import type { Question } from "../rpc/questions";
import { toggled } from "../text";
import { Button } from "../ui/controls";
import { Checkbox, Field } from "../ui/forms";
import { Notice } from "../ui/layout";
import { tr } from "./tr";

type Value = string | boolean | string[];

function initial({ type, default: given }: FormField): Value {
  if (type === "boolean") return given === true;
  return type === "choices" ? (Array.isArray(given) ? given : []) : String(given ?? "");
}

export function ServerForm({ question }: { question: Question<AskUserParams, UserAnswer> }) {
  const { server, message, fields = [], url, problem } = question.asked;
  const values = {
    ...Object.fromEntries(fields.map((field) => [field.name, initial(field)])),
    ...question.typed.value,
  };
  const title = tr("{server} asks", { server });
  return (
    <form
      class="approval stack"
      aria-label={title}
      onSubmit={(event) => {
        event.preventDefault();
        question.answer({ action: "accept", values });
      }}
    >
      <header>
        <MessageCircleQuestion size={16} /> {title}
      </header>
      <p class="lines">{message}</p>
      {url && <p class="code">{url}</p>}
      {fields.map((field) => (
        <Input
          field={field}
          value={values[field.name] ?? ""}
          onChange={(value) => (question.typed.value = { ...question.typed.value, [field.name]: value })}
        />
      ))}
      <Notice tone="error">{problem && [problem]}</Notice>
      <div class="row">
        <Button kind="primary" type="submit">
          {url ? tr("Open the page") : tr("Answer")}
        </Button>
        <Button onClick={() => question.answer({ action: "decline" })}>{tr("Decline")}</Button>
      </div>
    </form>
  );
}

function Input({ field, value, onChange }: { field: FormField; value: Value; onChange: (value: Value) => void }) {
  const { title, description, type, required, options = [] } = field;
  if (typeof value === "string") {
    const menu = [{ value: "", title: "" }, ...options].map((option) => [option.value, option.title] as const);
    return (
      <Field
        {...{ label: title, hint: description, required, value, onInput: onChange }}
        type={type === "number" || type === "integer" ? "number" : undefined}
        options={type === "choice" ? menu : undefined}
      />
    );
  }
  return (
    <div class="field" role="group" aria-label={title}>
      {typeof value === "boolean" ? <Checkbox label={title} on={value} onChange={onChange} /> : <span>{title}</span>}
      {Array.isArray(value) &&
        options.map((option) => (
          <Checkbox
            label={option.title}
            on={value.includes(option.value)}
            onChange={() => onChange(toggled(value, option.value))}
          />
        ))}
      {description && <small>{description}</small>}
    </div>
  );
}
