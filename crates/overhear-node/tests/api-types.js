// Writes the API's schemas as TypeScript, so that `tsc` checks the page against what the server sends.

import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";

const SCALARS = { string: "string", number: "number", integer: "number", boolean: "boolean" };

const isNull = (schema) => schema.type === "null";

function typeOf(schema) {
  if (schema.$ref) return schema.$ref.split("/").pop();
  // What is absent is left out, and never null.
  const part = (own) => (own.oneOf?.some(isNull) ? `Partial<${typeOf(own)}>` : typeOf(own));
  if (schema.allOf) return `(${schema.allOf.map(part).join(" & ")})`;
  if (schema.oneOf)
    return `(${schema.oneOf
      .filter((own) => !isNull(own))
      .map(typeOf)
      .join(" | ")})`;
  if (schema.enum) return `(${schema.enum.map((value) => JSON.stringify(value)).join(" | ")})`;
  if (schema.type === "array") return `${typeOf(schema.items)}[]`;
  if (schema.properties) {
    const field = ([name, own]) => `${name}${schema.required?.includes(name) ? "" : "?"}: ${typeOf(own)};`;
    return `{ ${Object.entries(schema.properties).map(field).join(" ")} }`;
  }
  if (schema.additionalProperties) return `Record<string, ${typeOf(schema.additionalProperties)}>`;
  return SCALARS[schema.type] ?? "unknown";
}

const { schemas } = JSON.parse(execFileSync(process.env.OVERHEAR, ["serve", "--openapi"])).components;
const lines = Object.entries(schemas).map(([name, schema]) => `export type ${name} = ${typeOf(schema)};\n`);
writeFileSync(new URL("api.d.ts", import.meta.url), lines.join(""));
