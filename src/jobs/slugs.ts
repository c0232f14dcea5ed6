/** Short enough for a teammate's name. The end of a path says most. */
const LENGTH = 28;

/** Makes readable ids from any texts, each different from those before it in any letter case. */
export function slugger(): (text: string) => string {
  const taken = new Set(['lead', 'user', 'runtime']);
  const counts = new Map<string, number>();

  return (text) => {
    const words = text.toLowerCase().replace(/[^a-z0-9]+/g, '-');
    const stem = words.slice(-LENGTH).replace(/^[^a-z]+|-$/g, '') || 'file';

    let slug = stem;
    while (taken.has(slug)) {
      counts.set(stem, (counts.get(stem) ?? 1) + 1);
      slug = `${stem}-${counts.get(stem)}`;
    }
    taken.add(slug);
    return slug;
  };
}
