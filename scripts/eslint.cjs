// ESLint's usual rules. The page's scripts run as one, so each may use what another declares.
const fs = require("fs");
const globals = require("globals");

const PAGE = "utils/show/html/page";

const declared = fs
  .readdirSync(PAGE)
  .filter((name) => name.endsWith(".js"))
  .flatMap((name) => [
    ...fs.readFileSync(`${PAGE}/${name}`, "utf8").matchAll(/^(?:const|function|class) (\w+)/gm),
  ]);

module.exports = [
  require("@eslint/js").configs.recommended,
  {
    rules: {
      "max-len": [
        "error",
        {
          code: 100,
          ignoreTemplateLiterals: true,
          ignoreStrings: true,
          ignoreRegExpLiterals: true,
        },
      ],
    },
  },
  { ignores: [`${PAGE}/*`], languageOptions: { globals: globals.node } },
  {
    files: [`${PAGE}/*.js`],
    languageOptions: {
      sourceType: "script",
      globals: {
        ...globals.browser,
        ...Object.fromEntries(declared.map(([, name]) => [name, "readonly"])),
      },
    },
    rules: {
      "no-redeclare": ["error", { builtinGlobals: false }],
      "no-unused-vars": ["error", { vars: "local" }],
    },
  },
];
