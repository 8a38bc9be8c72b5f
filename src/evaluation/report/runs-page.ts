import { getOrAdd } from "../../base/collections.ts";
import { describeSpend } from "../../base/spend.ts";
import { countPassed, passRateOf, type KeptRun, type Run, type TranscriptEvent } from "../run-record.ts";
import { Markup, markup } from "./markup.ts";
import { brief, describeOutcome, requestOf } from "./steps.ts";

export interface PageSection {
  skill: string;
  /** One sentence. */
  result: string;
  /** A title for each version that was run. */
  columns: Partial<Record<KeptRun["arm"], string>>;
  runs: Pick<KeptRun, "id" | "arm" | "run">[];
  notRun: string[];
}

const STYLE = `
:root { color-scheme: light dark; --line: #8884; --good: #1a7f37; --bad: #cf222e; --dim: #656d76 }
@media (prefers-color-scheme: dark) { :root { --good: #3fb950; --bad: #f85149; --dim: #9198a1 } }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 1400px; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.4rem } h2 { font-size: 1.15rem; margin: 2rem 0 0 } h3 { font-size: 1rem; margin: .5rem 0 }
summary { cursor: pointer } ul { padding: 0; margin: .5rem 0; list-style: none }
.case { border: 1px solid var(--line); border-radius: 6px; margin: .5rem 0; padding: .5rem .75rem }
.case > summary > span { margin-left: 1rem }
.sides { display: grid; grid-auto-flow: column; grid-auto-columns: minmax(0, 1fr); gap: 1.5rem }
@media (max-width: 700px) { .sides { grid-auto-flow: row } }
.run { border-top: 1px solid var(--line); padding: .4rem 0 }
pre { font: 13px/1.4 ui-monospace, monospace; white-space: pre-wrap; margin: .3rem 0; padding: .4rem .6rem;
  background: #8881; border-radius: 4px; max-height: 24rem; overflow: auto }
.step > summary { font: 13px/1.6 ui-monospace, monospace }
.passed { color: var(--good) } .failed { color: var(--bad) } .dim { color: var(--dim) }`;

/** One page that needs no other file, and runs no script. */
export function renderRunsPage(title: string, sections: PageSection[]): string {
  return markup`<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${title}</title><style>${new Markup(STYLE)}</style>
<h1>${title}</h1>
${sections.map(renderSection)}</html>
`.text;
}

function renderSection({ skill, result, columns, runs, notRun }: PageSection): Markup {
  const byCase = new Map<string, Record<KeptRun["arm"], Run[]>>();
  for (const { id, arm, run } of runs) getOrAdd(byCase, id, () => ({ before: [], after: [] }))[arm].push(run);
  // What changed, or still fails, comes first.
  const interest = ({ before, after }: Record<KeptRun["arm"], Run[]>) =>
    2 * Math.abs(passRateOf(after) - passRateOf(before) || 0) + (1 - passRateOf(after) || 0);
  const cases = [...byCase]
    .sort(([, a], [, b]) => interest(b) - interest(a))
    .map(([id, sides], place) => {
      const shown = (["before", "after"] as const).flatMap((arm) =>
        columns[arm] ? { title: columns[arm], runs: sides[arm] } : [],
      );
      return renderCase(id, shown, place === 0);
    });
  const skipped = notRun.map((line) => markup`<li class="dim">Not run: ${line}</li>`);
  return markup`<h2>${skill}</h2><p>${result}</p>${cases}<ul>${skipped}</ul>\n`;
}

function renderCase(id: string, sides: { title: string; runs: Run[] }[], isOpen: boolean): Markup {
  const tallies = sides.map(({ title, runs }) => {
    const passes = countPassed(runs);
    if (runs.length === 0) return markup`<span class="dim">${title}: not run</span>`;
    return markup`<span class="${passes === runs.length ? "passed" : "failed"}">${title}: ${passes} of ${runs.length} passed</span>`;
  });
  const request = sides.flatMap(({ runs }) => runs.map(requestOf)).find(Boolean);
  const columns = sides.map(({ title, runs }) => markup`<div><h3>${title}</h3>${runs.map(renderRun)}</div>`);
  return markup`<details class="case"${isOpen && markup` open`}><summary><b>${id}</b>${tallies}</summary>
${request ? markup`<div class="dim">User</div><pre>${request}</pre>` : null}<div class="sides">${columns}</div></details>\n`;
}

function renderRun(run: Run, index: number): Markup {
  const cost = `${(run.milliseconds / 1000).toFixed(1)} s, ${describeSpend(run.spend)}`;
  const checks = run.checks.map(
    ({ check, passed, why }) =>
      markup`<li><b class="${passed ? "passed" : "failed"}">${passed ? "✓" : "✗"}</b> ${check} <span class="dim">${why}</span></li>`,
  );
  const changes = run.changes.map(({ path, status, diff }) => renderStep(`${status} ${path}`, diff));
  return markup`<details class="run"${index === 0 && markup` open`}><summary>Run ${index + 1}:
<b class="${run.passed ? "passed" : "failed"}">${describeOutcome(run)}</b> <span class="dim">${cost}</span></summary>
<ul>${run.reason !== null && markup`<li>${run.reason}</li>`}${checks}</ul>${run.events.slice(1).map(renderEvent)}
${changes.length > 0 && markup`<div class="dim">Files</div>${changes}`}</details>`;
}

function renderEvent(event: TranscriptEvent): Markup {
  switch (event.type) {
    case "skill":
      return markup`<div class="dim">Loaded the skill ${event.name}</div>`;
    case "stub":
      return markup`<div class="dim">Stub called: ${event.command}</div>`;
    case "tool": {
      const call = `${event.kind === "command" ? "$" : event.name} ${event.input}`;
      const title = brief(call, 200);
      const detail = title === call ? event.output : `${call}\n\n${event.output}`;
      return renderStep(`${title}  (exit ${event.exitCode ?? "unknown"})`, detail);
    }
    default:
      return markup`<div class="dim">${event.type === "user" ? "User" : "Agent"}</div><pre>${event.text}</pre>`;
  }
}

function renderStep(title: string, detail: string): Markup {
  return markup`<details class="step"><summary>${title}</summary><pre>${detail || "(nothing)"}</pre></details>`;
}
