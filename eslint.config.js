import css from "@eslint/css";
import js from "@eslint/js";
import globals from "globals";

export default [
  { ...js.configs.recommended, files: ["**/*.js"] },
  {
    files: ["**/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "one-var": ["error", "never"],
      "prefer-const": "error",
      // Plotly and Dash mark their private fields so, and change them without notice.
      "no-underscore-dangle": "error",
    },
  },
  {
    // The oldest browsers in docs/platforms.md have all of Baseline 2023.
    files: ["**/*.css"],
    language: "css/css",
    plugins: { css },
    rules: {
      "css/use-baseline": ["error", {
        available: 2023,
        // They have light-dark() too. The page works without the rest.
        allowFunctions: ["light-dark"],
        allowProperties: ["accent-color", "field-sizing", "paint-order", "scrollbar-width"],
        allowSelectors: ["marker"],
      }],
    },
  },
];
