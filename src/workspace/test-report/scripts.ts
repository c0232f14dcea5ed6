/** The lines that one package's script printed. */
export interface PackageOutput {
  name: string;
  lines: string[];
  /** Where each line is in the whole output. */
  positions: number[];
}

/** npm and pnpm announce a script as `> name@version script`, then echo it. */
const HEADER = /^> (?:(@?[^\s@]*)@\S* )?[\w:.-]+(?: \/.*)?$/;
/** `pnpm -r` echoes `folder script$ command`, then starts each line with `folder script:`. */
const PNPM_ECHO = /^(\S+ [\w:.-]+)\$ (.*)/;
const PNPM_PREFIX = /^((\S+) [\w:.-]+):(?: |$)/;
/** Turborepo's `package:test:`. */
const TURBO_PREFIX = /^(([\w@/.-]+):test(?::[\w-]+)?):(?: |$)/;
const BAILS = / --?(?:bail|failfast|exitfirst)\b/;
const RUNS_TESTS = /test|spec|jest|mocha|\btape?\b|\bava\b|\btox\b/;

/** In `cd web && npm test` a failing test keeps nothing from running. In `npm test && npm run lint` it does. */
export function hasStepsAfterTests(command: string): boolean {
  const steps = command.split('&&');
  const first = steps.findIndex((step) => RUNS_TESTS.test(step) && !/^\s*cd /.test(step));
  return steps.length > 1 && first !== steps.length - 1;
}

/** Untangles packages that ran side by side, and keeps their equal test names apart. */
export function splitByPackage(lines: string[]): PackageOutput[] {
  const outputs = new Map<string, PackageOutput>();
  const announced = new Set<string | undefined>();
  let current = '';
  lines.forEach((line, position) => {
    if (isHeader(lines, position)) current = HEADER.exec(line)?.[1] ?? '';
    const echo = PNPM_ECHO.exec(line);
    if (echo) announced.add(echo[1]);
    const pnpm = PNPM_PREFIX.exec(line);
    const prefix = pnpm && announced.has(pnpm[1]) ? pnpm : TURBO_PREFIX.exec(line);
    const key = prefix?.[1] ?? current;
    const output = outputs.get(key) ?? { name: prefix?.[2] ?? current, lines: [], positions: [] };
    outputs.set(key, output);
    output.lines.push(line.slice(prefix?.[0].length));
    output.positions.push(position);
  });
  return [...outputs.values()];
}

/** Whether a package manager echoed a script that ends at its first failure, or ended so itself. */
export function mayStopEarly(lines: string[]): boolean {
  return lines.some((line, position) => {
    const isEcho = line.startsWith('$ ') || PNPM_ECHO.test(line) || isHeader(lines, position - 1);
    return isEcho
      ? BAILS.test(line) || hasStepsAfterTests(line.replace(PNPM_ECHO, '$2'))
      : /^\s*\[?ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL/.test(line);
  });
}

function isHeader(lines: string[], position: number): boolean {
  return HEADER.test(lines[position] ?? '') && !!lines[position + 1]?.startsWith('> ');
}
