import { Refusal } from "./state.ts";

export interface Answer {
  status: number;
  headers?: Record<string, string>;
  body?: unknown;
}

export interface Call {
  method: string;
  url: URL;
  login: string;
  body: unknown;
}

/** Handlers by method and path, such as `GET /issues/:`. Each `:` matches one segment, which is passed on. */
export type Routes = Record<string, (...segments: string[]) => Answer>;

export function dispatch(routes: Routes, method: string, path: string): Answer {
  for (const [route, handle] of Object.entries(routes)) {
    const match = new RegExp(`^${route.replaceAll(":", "([^/]+)")}$`).exec(`${method} ${path}`);
    if (match) return handle(...match.slice(1).map(decodeURIComponent));
  }
  throw new Refusal(404, "Not Found");
}

export function ok(body: unknown, status = 200): Answer {
  return { status, body };
}

export function paged<T>(url: URL, items: T[], render: (page: T[]) => unknown): Answer {
  const size = Math.min(Number(url.searchParams.get("per_page") ?? 30), 100);
  const page = Number(url.searchParams.get("page") ?? 1);
  const next = new URL(url);
  next.searchParams.set("page", String(page + 1));
  return {
    ...ok(render(items.slice((page - 1) * size, page * size))),
    headers: page * size < items.length ? { link: `<${next.href}>; rel="next"` } : {},
  };
}

/** `items` come oldest first. */
export function sorted<T extends { updatedAt: string }>(url: URL, items: T[], direction: "asc" | "desc"): T[] {
  const byUpdate = url.searchParams.get("sort") === "updated";
  const ascending = byUpdate ? items.toSorted((a, b) => Date.parse(a.updatedAt) - Date.parse(b.updatedAt)) : items;
  return (url.searchParams.get("direction") ?? direction) === "asc" ? ascending : ascending.toReversed();
}
