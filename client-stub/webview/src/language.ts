import { editor, remembered } from "./host";

export const chosenLanguage = remembered<"" | "en" | "zh-CN">("language", "", "browser");

const wanted = editor ? document.documentElement.lang : chosenLanguage.value || navigator.language;
const chinese = wanted.toLowerCase().startsWith("zh");

export const locale = chinese ? "zh-CN" : /^en-[A-Z]{2}$/i.test(wanted) ? wanted : "en";

export const tr = (english: string, inChinese: string) => (chinese ? inChinese : english);

const numbers = new Intl.NumberFormat(locale);
const moments = new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeStyle: "short" });

export const formatNumber = (value: number) => numbers.format(value);

export const formatMoment = (timestamp: string) => moments.format(new Date(timestamp));

/** A calendar day, `YYYY-MM-DD`, which no time zone may shift. */
export const formatDay = (day: string, parts: Intl.DateTimeFormatOptions = { dateStyle: "medium" }) =>
  new Date(day).toLocaleDateString(locale, { ...parts, timeZone: "UTC" });

/** "1 tool", "2 tools". The Chinese noun brings its measure word. */
export const counted = (count: number, noun: string, inChinese: string) =>
  `${formatNumber(count)} ${tr(count === 1 ? noun : `${noun}s`, inChinese)}`;

export const characters = (count: number) => counted(count, "character", "个字符");
