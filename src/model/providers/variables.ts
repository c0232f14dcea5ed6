/** The value of the first of these variables that is set and not blank. */
export function firstOf(env: NodeJS.ProcessEnv, ...names: string[]): string | undefined {
  return names.map((name) => env[name]?.trim()).find(Boolean);
}

/** A server's address with the API's version, which people give with it or without. */
export function withVersion(url: string, version: string): string {
  const base = url.replace(/\/+$/, '');
  return /\/v\d\w*$/.test(base) ? base : `${base}/${version}`;
}
