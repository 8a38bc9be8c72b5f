import * as z from "zod";
import { asData, ask } from "../../models/ask.ts";
import type { Model } from "../../models/model.ts";
import { findSkills, isInstructionFile } from "../../skills/catalog.ts";
import { readDescription } from "../../skills/frontmatter.ts";
import { wordsOf } from "../../text/words.ts";
import { sharedDepth } from "../cases/find.ts";
import type { Version } from "../lab.ts";
import { readEntry } from "./contents.ts";

const SIBLINGS = { read: 100, shown: 15 };
/** The specification's limit. Agents cut a longer description short. */
const DESCRIPTION_CHARACTERS = 1024;
const NONE = "none";

const SYSTEM = `You are an agent with the skills listed. From their descriptions alone, choose the one skill that you would load for the user's request, or "${NONE}" if none is meant for it. Do not answer the request.
Reply as {"skill": "<name>"}.`;

/** All that an agent knows of a skill before it loads it. */
export interface Listing {
  name: string;
  description: string;
}

export async function readListing(version: Version): Promise<Listing> {
  const description = readDescription(await readEntry(version)) ?? "";
  return { name: version.skill.name, description: description.replace(/\s+/g, " ") };
}

/** The skill's likeliest rivals: of those nearest in the tree, the ones described most like it. */
export async function readSiblings(version: Version): Promise<Listing[]> {
  const { files, skill } = version;
  const near = [...findSkills(files).values()]
    .filter((other) => other.name !== skill.name && !isInstructionFile(other))
    .sort((a, b) => sharedDepth(b.path, skill.path) - sharedDepth(a.path, skill.path))
    .slice(0, SIBLINGS.read);
  const words = new Set(wordsOf((await readListing(version)).description));
  const listings = await Promise.all(near.map((other) => readListing({ files, skill: other })));
  return [...new Map(listings.map((listing) => [listing.name, listing])).values()]
    .filter(({ description }) => description)
    .map((listing) => ({
      listing,
      shared: new Set(wordsOf(listing.description).filter((word) => words.has(word))).size,
    }))
    .sort((a, b) => b.shared - a.shared)
    .slice(0, SIBLINGS.shown)
    .map(({ listing }) => listing);
}

/** The name of the skill that the model would load, or "none". The order gives no hint of which is under test. */
export function selectSkill(model: Model, listings: Listing[], prompt: string): Promise<string> {
  const sorted = listings.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  const lines = sorted.map(({ name, description }) => `- ${name}: ${description.slice(0, DESCRIPTION_CHARACTERS)}`);
  return ask(model, {
    role: "selector",
    system: SYSTEM,
    prompt: `${asData("skills", lines.join("\n"))}\n\n${asData("request", prompt)}`,
    schema: z.object({ skill: z.enum([...sorted.map(({ name }) => name), NONE]) }),
    maxOutputTokens: 1024,
    accept: ({ skill }) => skill,
  });
}
