import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "one-var": ["error", "never"],
      "prefer-const": "error",
      // Plotly and Dash mark their private fields so, and change them without notice.
      "no-underscore-dangle": "error",
    },
  },
];
