import { useNotification, useQuery } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";

/** One scope's rules, kept current whichever window or editor changes them. */
export function useRules(scope: string) {
  const rules = useQuery(() => sidecar.call("getRules", { scope }), [scope]);
  useNotification("rulesChanged", (changed) => {
    if (changed.scope === scope) rules.set(changed);
  });
  // Its limit is in the scope's table.
  useNotification("ruleListChanged", rules.reload);
  return rules;
}
