import { useEffect, useRef, useState } from "preact/hooks";
import { soon } from "../ui/backlog";
import type { FormulaToken } from "./formulas";

const LIMITS = { throwOnError: true, trust: false, maxExpand: 200, maxSize: [20, 200] as [number, number] };

/** MathML, built node by node. Until then, and if it is no TeX after all, the source shows. */
export function Formula({ raw, tex, display }: Omit<FormulaToken, "type">) {
  const target = useRef<HTMLSpanElement>(null);
  const [drawn, setDrawn] = useState<string>();
  useEffect(() => {
    let wanted = true;
    import("temml").then(
      ({ default: temml }) =>
        soon(() => {
          if (!wanted || !target.current) return;
          try {
            temml.render(tex, target.current, { ...LIMITS, displayMode: display });
            setDrawn(raw);
          } catch {
            setDrawn(undefined);
          }
        }),
      () => undefined,
    );
    return () => (wanted = false);
  }, [raw]);
  return (
    <span class={display ? "formula display" : "formula"} title={tex}>
      <span ref={target} hidden={drawn !== raw} />
      {drawn !== raw && raw.trim()}
    </span>
  );
}
