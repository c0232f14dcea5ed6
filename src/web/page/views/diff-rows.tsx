import { revealed } from '../../../views/index.ts';
import { count, number } from '../parts/format.ts';
import { type DiffFile, type DiffLine, titleOf } from './diff.ts';

/** A minified file has lines that no browser lays out in time. */
const LONGEST_LINE = 2_000;

const SIGNS = { added: '+', removed: '-', same: ' ', note: ' ' };

export function Counts({ added, removed }: { added: number; removed: number }) {
  return (
    <span className="counts">
      <span data-tone={added > 0 ? 'good' : 'quiet'}>+{number(added)}</span>{' '}
      <span data-tone={removed > 0 ? 'bad' : 'quiet'}>−{number(removed)}</span>
    </span>
  );
}

interface HeaderProps {
  file: DiffFile;
  query: string;
  isOpen: boolean;
  onToggle(): void;
}

export function FileHeader({ file, query, isOpen, onToggle }: HeaderProps) {
  const { notes, lines } = file;
  const folded = !isOpen && lines.length > 0 ? [`${count(lines.length, 'line')} folded`] : [];

  return (
    <button type="button" data-kind="file" aria-expanded={isOpen} onClick={onToggle}>
      <b>
        <Marked text={titleOf(file)} query={query} />
      </b>
      <Counts {...file} />
      <span className="muted">{[...notes, ...folded].join(' · ')}</span>
    </button>
  );
}

interface LineProps {
  line: DiffLine;
  query: string;
  onComment: false | (() => void);
}

export function Line({ line: { kind, text, before, after, ending }, query, onComment }: LineProps) {
  const start = Math.max(0, text.toLowerCase().indexOf(query.toLowerCase()) - LONGEST_LINE / 2);
  const shown = text.length > LONGEST_LINE ? text.slice(start, start + LONGEST_LINE) : text;
  const numbers = (
    <>
      <span>{before}</span>
      <span>{after}</span>
    </>
  );

  return (
    <div data-kind={kind}>
      {onComment && kind !== 'note' ? (
        <button
          type="button"
          className="line-numbers"
          title="Comment on this line"
          aria-label={`Comment on ${after ? `line ${after}` : `old line ${before}`}`}
          onClick={onComment}
        >
          {numbers}
        </button>
      ) : (
        <span className="line-numbers">{numbers}</span>
      )}
      {SIGNS[kind]}
      <Marked text={shown} query={query} />
      {shown !== text && <span className="aside">{number(text.length - shown.length)} more</span>}
      {ending && <span className="aside">{ending}</span>}
    </div>
  );
}

/** Every character of the text, with tabs as tabs, and with what is searched for marked. */
function Marked({ text, query }: { text: string; query: string }) {
  const pattern = new RegExp(`(${query.replace(/[^\w\s]/g, '\\$&')})`, 'i');

  return (query ? text.split(pattern) : [text]).map((part, position) => {
    const shown = part.split('\t').map(revealed).join('\t');
    return position % 2 === 1 ? <mark key={position}>{shown}</mark> : shown;
  });
}
