/**
 * A double click does one thing. Its first click often puts something else under the pointer: Stop in place of Send,
 * the next task, the next question. So the second never reaches the page, and nor does a held key.
 */

/** Steppers opt out with `data-repeats`. */
const MAY_REPEAT = "[data-repeats], textarea, input:not([type=checkbox], [type=radio])";

function swallow(event: Event): void {
  if ((event.target as Element).closest(MAY_REPEAT)) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}

addEventListener("click", (event) => event.detail > 1 && swallow(event), true);
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && swallow(event), true);
