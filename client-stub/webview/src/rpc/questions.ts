import { signal, type Signal } from "@preact/signals";

export interface Question<Asked, Answer> {
  asked: Asked;
  /** What the person has filled in so far, which outlives a change of page. */
  typed: Signal<Record<string, string | boolean | string[]>>;
  answer(answer: Answer): void;
}

/** Questions that wait for the person. One that is withdrawn leaves the list with the `refusal` as its answer. */
export class Questions<Asked, Answer> {
  readonly open = signal<Question<Asked, Answer>[]>([]);

  constructor(private readonly refusal: Answer) {}

  ask(asked: Asked, withdrawn?: AbortSignal): Promise<Answer> {
    return new Promise((resolve) => {
      const question: Question<Asked, Answer> = {
        asked,
        typed: signal({}),
        answer: (answer) => {
          this.open.value = this.open.value.filter((other) => other !== question);
          resolve(answer);
        },
      };
      withdrawn?.addEventListener("abort", () => question.answer(this.refusal));
      this.open.value = [...this.open.value, question];
    });
  }
}
