import { useEffect, useState } from "preact/hooks";
import { Fold } from "../ui/layout";
import { CodeBlock } from "./CodeBlock";
import { draw, type Picture } from "./mermaid";
import { tr } from "./tr";

/** The source shows until it is drawn, and stays if it cannot be. */
export function Diagram({ source }: { source: string }) {
  const [picture, setPicture] = useState<Picture | "failed">();
  useEffect(() => {
    let wanted = true;
    void draw(source)
      .catch(() => undefined)
      .then((drawn) => wanted && setPicture(drawn ?? "failed"));
    return () => (wanted = false);
  }, [source]);
  const code = () => <CodeBlock code={source} language="mermaid" />;
  if (typeof picture !== "object") {
    return (
      <div>
        {code()}
        {picture && <p class="muted small">{tr("This diagram could not be drawn.")}</p>}
      </div>
    );
  }
  return (
    <div>
      <div class="diagram" tabIndex={0}>
        <img src={picture.address} width={picture.width} alt={tr("Diagram")} onError={() => setPicture("failed")} />
      </div>
      <Fold summary={tr("Source")}>{code}</Fold>
    </div>
  );
}
