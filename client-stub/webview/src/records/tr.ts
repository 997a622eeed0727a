import { translator } from "../language";
import chinese from "./zh.json";

export const tr = translator(chinese);
