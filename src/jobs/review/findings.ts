import { type Remark, type Review, rankOf } from '../../../machines/shared/review.ts';

/** A place with all that was said of it. The most severe remark speaks for the rest. */
export interface Finding
  extends Pick<Remark, 'file' | 'line' | 'side' | 'severity' | 'title' | 'evidence'> {
  remarks: ({ reviewer: string } & Pick<Remark, 'line' | 'severity' | 'title' | 'explanation'>)[];
}

/** A task's result is one text: the report, and the checked remarks on a last line of JSON. */
export function encodeReview({ report, remarks }: Review): string {
  return `${report}\n${JSON.stringify(remarks)}`;
}

export function decodeReview(result: string): Review {
  const cut = result.lastIndexOf('\n');
  return { report: result.slice(0, cut), remarks: JSON.parse(result.slice(cut + 1)) };
}

type Signed = Remark & { reviewer: string };

function isAboutTheSame(one: Signed, other: Signed): boolean {
  const covers = ({ span: [first, last] }: Remark, { line }: Remark) =>
    first <= line && line <= last;
  return one.side === other.side && (covers(one, other) || covers(other, one));
}

/** Joins what different reviewers say of the same lines, worst first. No remark is dropped. */
export function mergeRemarks(remarks: Signed[]): Finding[] {
  const ordered = remarks.toSorted(
    (a, b) =>
      rankOf(a.severity) - rankOf(b.severity) ||
      a.file.localeCompare(b.file, 'en') ||
      a.line - b.line,
  );

  const groups: [Signed, ...Signed[]][] = [];
  for (const remark of ordered) {
    const group = groups.find(
      (others) =>
        others[0].file === remark.file &&
        isAboutTheSame(others[0], remark) &&
        others.every(({ reviewer }) => reviewer !== remark.reviewer),
    );

    if (group) group.push(remark);
    else groups.push([remark]);
  }

  return groups.map((group) => {
    const [{ file, line, side, severity, title, evidence }] = group;
    const remarks = group.map(({ reviewer, line, severity, title, explanation }) => ({
      reviewer,
      line,
      severity,
      title,
      explanation,
    }));
    return { file, line, side, severity, title, evidence, remarks };
  });
}
