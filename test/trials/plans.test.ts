import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parse, stringify } from "yaml";
import { renderRequest } from "../../src/trials/render/plan.ts";
import { parseRequest } from "../../src/trials/form.ts";
import { decideTurns, scheduleOf } from "../../src/trials/schedule.ts";
import { planFileSchema } from "../../src/trials/plan-file.ts";
import { parseYaml } from "../../src/base/yaml.ts";
import { writePlan } from "../../src/trials/planner.ts";
import { memoryFiles } from "../support/memory-files.ts";
import { scriptedModel, textOf } from "../support/scripted-model.ts";
import { SKILLS } from "../support/skills.ts";
import { DRAFT, FORM, planFile } from "./support.ts";

/** The faults of a sound plan in which one field was changed. */
function faultsWith(field: string, value: unknown): string[] {
  const file = planFile();
  const keys = field.split(".");
  const parent = keys.slice(0, -1).reduce<object>((node, key) => Reflect.get(node, key) as object, file);
  Reflect.set(parent, keys.at(-1)!, value);
  const parsed = parseYaml(stringify(file), planFileSchema);
  return "faults" in parsed ? parsed.faults : [];
}

function fieldsOf(node: unknown, path: string[] = []): string[] {
  if (!(node instanceof Object)) return [];
  return Object.entries(node).flatMap(([key, inner]) => [
    ...(Array.isArray(node) ? [] : [[...path, key].join(".")]),
    ...fieldsOf(inner, [...path, key]),
  ]);
}

describe("a plan", () => {
  it("needs every field", () => {
    for (const field of fieldsOf(planFile()))
      expect(faultsWith(field, undefined)).toEqual([expect.stringMatching(`^line \\d+: ${field}: is missing`)]);
  });

  it.each([
    ["goal", " "],
    ["seeds", []],
    ["time_window_hours", 9000],
    ["plan.dimensions", []],
    ["plan.virtual_users", []],
    ["plan.virtual_users.0.persona.patience", "endless"],
    ["plan.time_distribution.1.time_slot", "23-25h"],
    ["plan.time_distribution.1.time_slot", "10-8h"],
    ["plan.time_distribution.1.time_slot", "evening"],
    ["plan.time_distribution.1.sessions", 1.5],
    ["plan.estimated_sessions", 4],
    ["plan.budget.max_turns_per_session", 0],
    ["plan.budget.max_turns_per_session", 101],
    ["plan.budget.total_max_turns", 2],
  ])("is refused for %s: %j", (field, value) => {
    expect(faultsWith(field, value)).toEqual([expect.stringMatching(`^line \\d+: ${field}: `)]);
  });

  it.each([
    ["seeds", "One text"],
    ["plan.virtual_users.0.persona.patience", "High"],
    ["plan.time_distribution.1.time_slot", "22.5h - 24h"],
    ["plan.budget.total_max_turns", 3],
  ])("may have %s: %j", (field, value) => {
    expect(faultsWith(field, value)).toEqual([]);
  });

  it("spreads sessions inside their slot, with the users taking turns", () => {
    const sessions = scheduleOf(planFile().plan).map(({ hour, persona }) => `${hour} ${persona.name}`);
    expect(sessions).toEqual(["0 Hurried", "8 Careful", "9 Hurried"]);
  });

  it("gives every session a turn, and never passes its budget", () => {
    const property = fc.property(fc.integer({ min: 1, max: 30 }), fc.nat(60), fc.nat(9), (sessions, spare, more) => {
      const budget = { max_turns_per_session: 1 + more, total_max_turns: sessions + spare };
      const time_distribution = [{ time_slot: "0-2h", sessions, scenario: "Busy." }];
      const { plan } = planFile({ estimated_sessions: sessions, time_distribution, budget });
      const held: { turns: number }[] = [];
      for (const session of scheduleOf(plan)) held.push(decideTurns(plan, session, held));
      expect(held.every(({ turns }) => turns >= 1 && turns <= budget.max_turns_per_session)).toBe(true);
      expect(held.reduce((sum, { turns }) => sum + turns, 0)).toBeLessThanOrEqual(budget.total_max_turns);
    });
    fc.assert(property);
  });

  it("goes back to a planner that heaps every session into one slot", async () => {
    const heaped = { ...DRAFT, time_distribution: [{ time_slot: "0-2h", sessions: 3, scenario: "All." }] };
    const model = scriptedModel({ planner: ({ messages }) => (messages.length === 1 ? heaped : DRAFT) });
    expect(parse(await writePlan(model, memoryFiles(SKILLS), planFile()))).toEqual(planFile());
    expect(textOf(model.requests[1]!)).toContain("every session is in one slot");
  });
});

describe("a request", () => {
  const files = memoryFiles(SKILLS);

  it("reads the same with CRLF, and with the window left empty", () => {
    const clean = parseRequest(FORM, files);
    expect(clean).toMatchObject({ value: { skill: "skills/release-notes", seeds: { length: 2 } } });
    expect(parseRequest(`\uFEFF${FORM.replace(/24$/, "_No response_").replaceAll("\n", "\r\n")}`, files)).toEqual(
      clean,
    );
  });

  it("keeps the command line's seeds apart, whatever they hold", () => {
    const { plan, ...request } = { ...planFile(), seeds: ["One\n- two\n### Goal", "```\ncode\n```"] };
    expect(parseRequest(renderRequest({ ...request, time_window_hours: "24" }), files)).toEqual({ value: request });
  });

  it("names each wrong answer", () => {
    const body = `${FORM.replace("release-notes", "nothing").replace(/24$/, "a day")}\n\n### Goal\n\nAnother`;
    const named = ["Skill", "Goal", "Time window"].map((heading) => expect.stringMatching(`^${heading}`) as string);
    expect(parseRequest(body, files)).toEqual({ faults: named });
  });
});
