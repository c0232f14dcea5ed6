import type { z } from 'zod';
import { type ErrorCode, messageOf, UsageError } from '../../machines/shared/errors.ts';
import { type ProjectFiles, RefusedLinkError } from './files.ts';
import { plainFault } from './plain-faults.ts';

/** Tells the user of something in their files that was left out. */
export type Warn = (warning: string) => void;

/** A file's text without its byte order mark, with `\n` for every line ending. */
export async function readText(files: ProjectFiles, path: string): Promise<string | undefined> {
  const text = await files.read(path);
  if (text?.includes('\0'))
    throw new UsageError(`${path} is not UTF-8 text. Save it as UTF-8.`, {
      code: 'INVALID_PROJECT',
    });

  return text?.replace(/^\uFEFF+/, '').replace(/\r\n?/g, '\n');
}

/** A JSON file's checked content. A blank file counts as a missing one. */
export async function readJson<T>(
  files: ProjectFiles,
  path: string,
  schema: z.ZodType<T>,
): Promise<T | undefined> {
  const text = await readText(files, path);
  if (!text?.trim()) return undefined;

  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    const cause = messageOf(error)
      .replace(/ in JSON at position (\d+).*/, (_, at) => ` on line ${lineAt(text, Number(at))}`)
      .replace(/\s+/g, ' ');
    throw new UsageError(
      `${path} is not valid JSON: ${cause}. JSON has no comments or trailing commas.`,
      { code: 'INVALID_PROJECT' },
    );
  }
  return checked(path, schema, value, 'INVALID_PROJECT');
}

/** Parses `value`, or throws a `UsageError` that names its source, each wrong field and the cause. */
export function checked<T>(
  source: string,
  schema: z.ZodType<T>,
  value: unknown,
  code?: ErrorCode,
): T {
  const result = schema.safeParse(value, { error: plainFault });
  if (result.success) return result.data;

  const faults = result.error.issues.map(({ path, message }) =>
    [source, path.map(String).join('.'), message].filter(Boolean).join(': '),
  );
  throw new UsageError(faults.slice(0, 10).join('\n'), { code });
}

/** For files that a run can do without: a link that must not be followed is only a warning. */
export async function skippingRefusedLinks<T>(
  reading: Promise<T>,
  warn: Warn,
): Promise<T | undefined> {
  try {
    return await reading;
  } catch (error) {
    if (!(error instanceof RefusedLinkError)) throw error;
    warn(`${error.message} It was left out.`);
    return undefined;
  }
}

/** For what a run may never use: any fault in it is only a warning. */
export async function skippingFaults<T>(reading: Promise<T>, warn: Warn): Promise<T | undefined> {
  try {
    return await reading;
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    warn(`Left out: ${error.message}`);
    return undefined;
  }
}

function lineAt(text: string, position: number): number {
  return text.slice(0, position).split('\n').length;
}
