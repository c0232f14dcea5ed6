const ABSOLUTE_FOLDER =
  /(?<=^|[\s[('"=])(?:file:\/\/)?(?:\/[^\s/[('"=]+){2,}\/(?=[^\s/]+\.[a-z]\w*(?:$|[\s\])'",:]))/g;

/** Joins a file, its suites and a test, leaving out what the output does not show. */
export function nameOf(...parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join(' > ');
}

/** The output does not say where the checkout starts, so an absolute path keeps only its end. */
export function withoutFolder(path: string): string {
  return /^(?:\/|file:)/.test(path) ? path.slice(path.lastIndexOf('/') + 1) : path;
}

/** node:test reports a file that fails as a test, titled with an absolute or a relative path. */
export function isFile(title: string, path: string): boolean {
  return `/${title}`.endsWith(`/${path}`) || path.endsWith(`/${title}`);
}

/** Removes what a test's parameters bring into its name: folders and memory addresses. */
export function stable(name: string): string {
  return name.replace(ABSOLUTE_FOLDER, '').replace(/ at 0x[\da-f]+/g, '');
}
