import { writeFileSync } from "node:fs";
import { renderSchemas } from "./json-schemas.ts";

for (const [name, text] of Object.entries(renderSchemas())) writeFileSync(`schemas/${name}`, text);
