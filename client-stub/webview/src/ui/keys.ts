/** Whether the key belongs to an input method. Safari ends the composition first, and marks the key with 229 alone. */
// eslint-disable-next-line @typescript-eslint/no-deprecated -- nothing else tells Safari's Enter from a plain one
export const isComposing = (event: KeyboardEvent) => event.isComposing || event.keyCode === 229;

export const isPlainEnter = (event: KeyboardEvent) => event.key === "Enter" && !event.shiftKey && !isComposing(event);
