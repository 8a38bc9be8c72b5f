import { AsyncLocalStorage } from "node:async_hooks";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Model, Role } from "../../src/models/model.ts";
import { createModel } from "../../src/models/provider.ts";
import { scriptedModel, type Script } from "../../test/support/scripted-model.ts";
import { openCache, tokensOf } from "./cache.ts";
import { WIRES, type Provider, type Usage } from "./wires.ts";

const answering = new AsyncLocalStorage<(body: string) => Promise<Response>>();

/** Takes the place of `fetch`, so that nothing leaves the process. */
export const fetchFromStandIn: typeof fetch = (_address, init) => answering.getStore()!(init?.body as string);

/** The product's own client for a provider, answered by a script, with the provider's cache played on its requests. */
export function standInFor(provider: Provider, script: Script) {
  const wire = WIRES[provider];
  const [client, scripted, lookUp] = [createModel(wire.env)!, scriptedModel(script), openCache(wire)];
  const calls: (Usage & { role: Role })[] = [];
  const model: Model = {
    ...client,
    complete(request) {
      const answer = async (body: string) => {
        const { store, ...counts } = lookUp(wire.readBlocks(JSON.parse(body) as Record<string, unknown>));
        const reply = await scripted.complete(request);
        // Long enough for the requests beside it to be sent.
        for (let turn = 0; turn < 3; turn++) await nextTurn();
        store();
        const usage = { ...counts, output: tokensOf(reply.text || JSON.stringify(reply.toolCalls)) };
        calls.push({ ...usage, role: request.role });
        return Response.json(wire.renderReply(reply, usage));
      };
      return answering.run(answer, () => client.complete(request));
    },
  };
  return { model, calls };
}

export function totalOf(calls: Usage[], unit: keyof Usage): number {
  return calls.reduce((sum, call) => sum + call[unit], 0);
}

/** Cached tokens at a tenth. `surcharge` is what writing one to the cache adds. */
export function billedFor(calls: Usage[], surcharge = 0): number {
  const total = (unit: keyof Usage) => totalOf(calls, unit);
  return total("input") + total("output") - 0.9 * total("read") + surcharge * total("written");
}
