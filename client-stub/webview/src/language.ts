import { editor } from "./host";

const { lang, dataset } = document.documentElement;

/** As chosen in Settings. The server writes it into the page. */
export const chosenLanguage = (dataset.language ?? "system") as "system" | "en" | "zh-CN";

const wanted = editor ? lang : chosenLanguage === "system" ? navigator.language : chosenLanguage;
const chinese = wanted.toLowerCase().startsWith("zh");

export const locale = chinese ? "zh-CN" : /^en-[A-Z]{2}$/i.test(wanted) ? wanted : "en";

const numbers = new Intl.NumberFormat(locale);
const moments = new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeStyle: "short" });

export const formatNumber = (value: number) => numbers.format(value);

export const formatMoment = (timestamp: string) => moments.format(new Date(timestamp));

/** A calendar day, `YYYY-MM-DD`, which no time zone may shift. */
export const formatDay = (day: string, parts: Intl.DateTimeFormatOptions = { dateStyle: "medium" }) =>
  new Date(day).toLocaleDateString(locale, { ...parts, timeZone: "UTC" });

/** Makes a folder's `tr`. In a message, `{name}` is a value, and `{tool|tools}` goes by the value `count`. */
export const translator =
  <Message extends string>(catalogue: Record<Message, string>) =>
  (message: Message, values: Record<string, string | number> = {}): string =>
    (chinese ? catalogue[message] : message).replace(
      /\{(\w+)(?:\|(\w+))?\}/g,
      (_, name: string, plural: string | undefined) => {
        if (plural) return values.count === 1 ? name : plural;
        return name === "count" ? formatNumber(Number(values.count)) : String(values[name]);
      },
    );
