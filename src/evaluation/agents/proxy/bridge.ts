/** Stands for the proxy's address in a program's arguments and variables, until the bridge knows its port. */
export const PROXY_URL = "http://skillmend-proxy.invalid";

const SCRIPT = `
const net = require("node:net");
const [socket, file, ...args] = process.argv.slice(1);
const server = net.createServer((inside) => {
  const outside = net.connect(socket);
  require("node:stream").pipeline(inside, outside, inside, () => {});
});
server.listen(0, "127.0.0.1", () => {
  const place = (text) => text.replaceAll("${PROXY_URL}", "http://127.0.0.1:" + server.address().port);
  const env = Object.fromEntries(Object.entries(process.env).map(([name, value]) => [name, place(value)]));
  const child = require("node:child_process").spawn(file, args.map(place), { env, stdio: "inherit" });
  child.on("exit", (code) => process.exit(code ?? 1));
});`;

/** Programs call their model over TCP, so inside the sandbox they start behind a port that leads to the socket. */
export function behindBridge(socket: string, argv: readonly string[]): string[] {
  return ["node", "-e", SCRIPT, "--", socket, ...argv];
}
