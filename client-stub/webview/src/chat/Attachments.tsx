import type { FileReference, ImagePart } from "pillion-client";
import { FileText, X } from "lucide-preact";
import { fileName } from "../text";
import { IconButton } from "../ui/controls";
import { tr } from "./tr";

interface Props {
  images?: ImagePart[];
  files?: FileReference[];
  onRemove?: (item: ImagePart | FileReference) => void;
}

function pathOf(uri: string): string {
  const path = uri.replace(/^(dropped:|file:\/\/)/, "");
  try {
    return decodeURIComponent(path);
  } catch {
    // A plain path may hold a percent sign.
    return path;
  }
}

function titleOf({ uri, range }: FileReference): string {
  const name = fileName(pathOf(uri));
  if (!range) return name;
  // A selection of whole lines ends at the start of the next one.
  const [first, last] = [range.start.line + 1, range.end.line + (range.end.character ? 1 : 0)];
  return last > first ? `${name}:${first}-${last}` : `${name}:${first}`;
}

export function Attachments({ images = [], files = [], onRemove }: Props) {
  if (!images.length && !files.length) return null;
  const remover = (item: ImagePart | FileReference, name: string) =>
    onRemove && <IconButton icon={X} label={tr("Remove {name}", { name })} onClick={() => onRemove(item)} />;
  return (
    <ul class="attachments" aria-label={tr("Attachments")}>
      {images.map((image, place) => {
        const name = tr("image {place}", { place: place + 1 });
        return (
          <li class="picture">
            <img src={`data:${image.mimeType};base64,${image.data}`} alt={name} />
            {remover(image, name)}
          </li>
        );
      })}
      {files.map((file) => (
        <li class="file" title={pathOf(file.uri)}>
          <FileText size={13} />
          <span class="clip">{titleOf(file)}</span>
          {remover(file, titleOf(file))}
        </li>
      ))}
    </ul>
  );
}
