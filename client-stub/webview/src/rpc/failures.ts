/** Failures whose message is meant for a programmer get one for the person. */

import { ErrorCode, Failure } from "pillion-client";
import { formatNumber } from "../language";
import { tr } from "./tr";

/** One of `data.faults`: a value that the sidecar refused. */
export interface Fault {
  path: string[];
  rule: string;
  limit?: number | null;
}

export const faultsOf = (failure: Failure) => (failure.data.faults ?? []) as Fault[];

export function describeFault({ rule, limit: bound }: Fault, label?: string): string {
  const field = label ? `“${label}”` : tr("A value");
  const limit = formatNumber(bound ?? 0);
  if (rule === "missing" || (rule.endsWith("too_short") && bound === 1)) return tr("{field} is needed.", { field });
  if (rule === "greater_than") return tr("{field} must be more than {limit}.", { field, limit });
  if (rule === "greater_than_equal") return tr("{field} must be at least {limit}.", { field, limit });
  if (rule === "less_than") return tr("{field} must be less than {limit}.", { field, limit });
  if (rule === "less_than_equal") return tr("{field} must be at most {limit}.", { field, limit });
  if (rule.endsWith("too_long")) return tr("{field} is too long. The limit is {limit}.", { field, limit });
  if (rule.startsWith("int_")) return tr("{field} must be a whole number.", { field });
  if (rule.startsWith("float_")) return tr("{field} must be a number.", { field });
  return tr("{field} is not valid.", { field });
}

function messageOf(failure: Failure): string {
  if (failure.kind === "lost") return tr("The connection to Pillion was lost.");
  if (failure.kind === "internal" && failure.code === ErrorCode.internal) {
    return tr("Something went wrong in Pillion. `logs/pillion.log` in its home has the details.");
  }
  const faults = faultsOf(failure).map((fault) => describeFault(fault));
  return [...new Set(faults)].join(" ") || failure.message;
}

export function forPeople(error: unknown): Failure {
  const failure = Failure.from(error);
  return new Failure(messageOf(failure), failure.kind, failure.data, failure.code);
}
