import js from "@eslint/js";
import typescript from "typescript-eslint";

export default typescript.config({ ignores: ["dist", "src/generated.ts"] }, js.configs.recommended, {
  files: ["src/**/*.ts"],
  extends: [typescript.configs.strictTypeChecked],
  languageOptions: { parserOptions: { projectService: true } },
  rules: { "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }] },
});
