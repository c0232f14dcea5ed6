/**
 * Tests names against a glob. Frameworks name folders `(shop)` and `[...slug]`, so brackets count
 * both as syntax and as themselves. The Unicode form of a name does not count.
 */
export async function matcher(glob: string): Promise<(name: string) => boolean> {
  if (glob === '') throw new Error('The pattern is empty. Try one such as src/**/*.ts.');
  if (/^!(?!\()/.test(glob)) {
    const isExcluded = await matcher(glob.slice(1));
    return (name) => !isExcluded(name);
  }

  const { default: picomatch } = await import('picomatch');
  const written = glob.normalize().replace(/\/$/, '/**');
  const readings = new Set([
    written,
    // A list of one, as in `*.{ts}`.
    written.replace(/(?<!\\)\{([\w-]+)\}/g, '$1'),
    written.replace(/(?<!\\)[()]/g, '\\$&'),
    written.replace(/(?<!\\)[()[\]]/g, '\\$&'),
  ]);
  const patterns = [...readings].map((reading) => picomatch.makeRe(reading, { dot: true }));

  return (name) => {
    const composed = name.normalize();
    return patterns.some((pattern) => pattern.test(composed));
  };
}
