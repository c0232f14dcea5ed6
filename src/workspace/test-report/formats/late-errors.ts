import { withoutFolder } from '../names.ts';

const LATE_ERROR =
  /^[#ℹ] (?:Error|Warning): Test .* at (\S+):\d+:\d+ generated asynchronous activity /;

/**
 * node:test fails a file for an error that comes after its test ended, but lists the file only if
 * nothing else in it failed. Naming it always keeps such an error from hiding, or from seeming new.
 */
export function withLateErrors(
  failures: string[],
  lines: string[],
  fileName: (path: string) => string = withoutFolder,
): string[] {
  const files = new Set(
    lines.flatMap(
      (line) =>
        LATE_ERROR.exec(line)
          ?.slice(1)
          .map((path) => fileName(path)) ?? [],
    ),
  );
  for (const name of failures) files.delete(name);
  return [...failures, ...files];
}
