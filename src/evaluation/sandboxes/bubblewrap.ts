import { existsSync, lstatSync, readlinkSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { nodeInstallation, realPaths, type Confinement, type View } from "./confinement.ts";
import { HOME, isWithin, WORKSPACE } from "./paths.ts";

const INSIDE = { workspace: WORKSPACE, home: HOME, tmp: "/tmp", control: "/sandbox" };
const ROOTS = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"];
const FROM_ETC = ["/etc/alternatives", "/etc/ld.so.cache", "/etc/ssl/certs", "/etc/pki/ca-trust", "/etc/pki/tls/certs"];
const NOT_PROGRAMS = ["/usr/src", "/usr/home", "/usr/etc", "/usr/local/src", "/usr/local/etc"];
const PATH = ["/opt/node", "/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin", "/opt/aliases"];

const readOnly = (path: string) => ["--ro-bind", path, path];

export function bubblewrap(): Confinement {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(isAbsolute);
  const file = folders.map((folder) => join(folder, "bwrap")).find(existsSync) ?? "/usr/bin/bwrap";
  const links = ROOTS.filter((root) => lstatSync(root, { throwIfNoEntry: false })?.isSymbolicLink());
  const roots = ROOTS.filter((root) => existsSync(root) && !links.includes(root));
  const node = nodeInstallation();
  const system = [
    ...["--unshare-all", "--unshare-user", "--uid", "1000", "--gid", "1000", "--hostname", "sandbox"],
    ...["--die-with-parent", "--new-session", "--cap-drop", "ALL"],
    ...[...roots, ...FROM_ETC.filter(existsSync)].flatMap(readOnly),
    ...links.flatMap((link) => ["--symlink", readlinkSync(link), link]),
    ...Object.entries(node.programs).flatMap(([name, path]) => ["--symlink", path, `/opt/node/${name}`]),
    ...["--symlink", "/usr/bin/python3", "/opt/aliases/python"],
    ...["passwd", "group", "hosts"].flatMap((name) => ["--symlink", `${HOME}/.etc/${name}`, `/etc/${name}`]),
    // Started by root, a command is root to /proc/sys, capabilities or not.
    ...["--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev"],
  ];
  const isShared = (path: string) => roots.some((root) => isWithin(root, path));
  // Run from /usr or /usr/bin, there is nothing of the user's to hide, and no program would be left.
  const holdsPrograms = (folder: string) => [...PATH, "/usr/lib"].some((path) => isWithin(folder, path));
  const notPrograms = realPaths(NOT_PROGRAMS);

  function wrap(argv: readonly string[], { host, hide, share, mounts }: View) {
    const secret = [...new Set([...notPrograms, ...hide])].filter((path) => isShared(path) && !holdsPrograms(path));
    const hidden = secret.filter((path) => !secret.some((other) => other !== path && isWithin(other, path)));
    const isVisible = (path: string) => isShared(path) && !hidden.some((folder) => isWithin(folder, path));
    const args = [
      ...system,
      ...hidden.flatMap((folder) => ["--tmpfs", folder]),
      ...["--bind", host.workspace, WORKSPACE, "--bind", host.home, HOME],
      ...["--bind", host.tmp, "/tmp", "--bind", host.tmp, "/dev/shm"],
      ...["--ro-bind", host.control, INSIDE.control, "--bind", `${host.control}/journal`, `${INSIDE.control}/journal`],
      ...[...mounts].flatMap(([folder, source]) => ["--ro-bind", source, `${WORKSPACE}/${folder}`]),
      ...[...node.paths, ...share].filter((path) => !isVisible(path)).flatMap(readOnly),
      ...[...hidden, "/dev", "/"].flatMap((folder) => ["--remount-ro", folder]),
      ...["--chdir", WORKSPACE, "--", ...argv],
    ];
    return { file, args };
  }
  return { canMount: true, inside: () => INSIDE, path: PATH, wrap };
}
