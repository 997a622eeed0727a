/**
 * Reads Markdown a slice at a time. Finished blocks are set aside as pieces and never parsed or laid out again, so the
 * work for a frame does not grow with the reply.
 */

import type { MarkedToken } from "marked";
import { parse } from "./parse";

const SLICE_LENGTH = 4000;
const LONGEST_BLOCK = 8000;

const startOf = (source: string, raw: string, before = source.length) => {
  const text = raw.trimEnd();
  return source.lastIndexOf(text, before - text.length);
};

/** Where a block that has grown too long may end, and what its continuation must begin with. */
function breakIn(source: string, block: MarkedToken): [place: number, opening: string] {
  const lastItem = block.type === "list" && block.items.length > 1 ? block.items.at(-1) : undefined;
  if (lastItem) return [startOf(source, lastItem.raw), ""];
  const places = ["\n", " "].map((mark) => source.lastIndexOf(mark) + 1);
  const place = places.find((found) => found > source.length - SLICE_LENGTH);
  const heading = block.type === "table" ? block.raw.split("\n", 2).join("\n") + "\n" : "";
  if (place) return [place, heading.length < SLICE_LENGTH ? heading : ""];
  return [source.length - (/[\ud800-\udbff]$/.test(source) ? 1 : 0), ""];
}

export class Pieces {
  private taken = "";
  private unfinished = "";
  private finished: MarkedToken[][] = [];
  all: MarkedToken[][] = [];

  has(text: string): boolean {
    return this.taken === text;
  }

  /** Takes the next slice of a text that usually continues the one before. */
  advance(text: string): void {
    if (!text.startsWith(this.taken)) [this.taken, this.unfinished, this.finished] = ["", "", []];
    const slice = text.slice(this.taken.length, this.taken.length + SLICE_LENGTH);
    this.taken = text.slice(0, this.taken.length + slice.length);
    this.unfinished += slice.replaceAll("\r", "");
    let blocks = parse(this.unfinished);
    if (this.unfinished.length > SLICE_LENGTH && this.setAside(blocks)) blocks = parse(this.unfinished);
    this.all = [...this.finished, blocks];
  }

  private setAside(blocks: MarkedToken[]): boolean {
    const source = this.unfinished;
    const [previous, last] = [blocks.at(-2), blocks.at(-1)];
    let [place, opening] = [0, ""];
    // Code is cheap to parse, and must stay whole to be copied.
    if (last && last.type !== "code" && last.raw.length > LONGEST_BLOCK) [place, opening] = breakIn(source, last);
    // The last block may yet turn out to belong to the one before it, as the next item of a list does.
    else if (previous && last) place = startOf(source, previous.raw, startOf(source, last.raw));
    if (place <= 0) return false;
    this.finished.push(parse(source.slice(0, place)));
    this.unfinished = opening + source.slice(place);
    return true;
  }
}
