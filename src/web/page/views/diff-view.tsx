import { type ReactNode, useEffect, useLayoutEffect, useMemo, useState } from 'react';
import { revealed, shellQuoted } from '../../../views/index.ts';
import { usePage } from '../page.ts';
import { Empty, IconButton, Message, SCROLLS } from '../parts/controls.tsx';
import { count, number } from '../parts/format.ts';
import { rowsIn, useViewport } from '../parts/use-viewport.ts';
import { VirtualList } from '../parts/virtual-list.tsx';
import { Comment, type Spot } from './comment.tsx';
import { type DiffFile, type Row, search, titleOf } from './diff.ts';
import { Counts, FileHeader, Line } from './diff-rows.tsx';

const ROW_HEIGHT = 20;
/** A file with more changed lines than this starts folded. */
const HUGE = 500;

export interface Change {
  from: string;
  to: string;
  files: DiffFile[];
  failure?: string;
}

interface Props {
  change: Change;
  isStale: boolean;
  /** What stands above the list of files. */
  children: ReactNode;
}

export function DiffView({ change, isStale, children }: Props) {
  const { canTellLead } = usePage();
  const { files, failure } = change;
  const [scroller, viewport] = useViewport();
  const [opened, setOpened] = useState<ReadonlyMap<string, boolean>>(new Map());
  const [query, setQuery] = useState('');
  const [turn, setTurn] = useState(0);
  /** The row to scroll to, and how many to leave above it. */
  const [goal, setGoal] = useState<Row & { margin?: number }>();
  const [spot, setSpot] = useState<Spot>();

  const isOpen = ({ path, added, removed, isCut }: DiffFile) =>
    opened.get(path) ?? (isCut || added + removed <= HUGE);
  const rows = useMemo(
    () =>
      files.flatMap((file): Row[] => [
        { file },
        ...(isOpen(file) ? linesOf(file, change).map((line) => ({ file, line })) : []),
      ]),
    [change, opened],
  );
  const matches = useMemo(() => search(files, query), [files, query]);
  const match = matches[turn];

  const setOpen = ({ path }: DiffFile, open: boolean) => setOpened(new Map(opened).set(path, open));

  function go(row: Row | undefined) {
    if (row?.line) setOpen(row.file, true);
    setGoal(row && { ...row, margin: row.line ? 4 : 0 });
  }

  function goToMatch(step: number) {
    const next = (turn + step + matches.length) % matches.length || 0;
    setTurn(next);
    go(matches[next]);
  }

  useLayoutEffect(() => {
    const place = rows.findIndex(({ file, line }) => file === goal?.file && line === goal.line);
    if (place >= 0) scroller.current?.scrollTo(0, (place - (goal?.margin ?? 0)) * ROW_HEIGHT);
  }, [goal]);

  // When a live run merges more, the reader stays in the same place of the same file.
  const top = Math.floor(viewport.top / ROW_HEIGHT);
  const [shown, setShown] = useState({ change, rows });
  if (shown.rows !== rows) {
    setShown({ change, rows });
    if (shown.change !== change) {
      const was = shown.change.from === change.from ? shown.rows[top] : undefined;
      setGoal(sameAs(was, rows));
      setTurn(0);
    }
  }

  // So that the keys scroll it from the start.
  useEffect(() => {
    if (document.activeElement === document.body) scroller.current?.focus();
  }, [scroller]);

  const sum = (side: 'added' | 'removed') => files.reduce((all, file) => all + file[side], 0);
  const inSight = rows[top]?.file;

  return (
    <div className="split changes">
      <div className="index">
        <div className="merges">{children}</div>
        <p className="row single">
          <b className="grow">{count(files.length, 'file')}</b>
          <Counts added={sum('added')} removed={sum('removed')} />
        </p>
        <VirtualList
          label="Files"
          items={files}
          rowHeight={26}
          reveal={inSight && files.indexOf(inSight)}
        >
          {(file) => (
            <button
              type="button"
              className="row"
              title={revealed(titleOf(file))}
              aria-current={file === inSight}
              onClick={() => {
                go({ file });
                scroller.current?.focus();
              }}
            >
              <span className="grow path">
                <bdi>{revealed(file.path)}</bdi>
              </span>
              <Counts {...file} />
            </button>
          )}
        </VirtualList>
      </div>

      <div className="reader">
        <div className="buttons search">
          <input
            id="search"
            aria-label="Search the changes"
            placeholder="Search the changes (f)"
            value={query}
            onChange={({ target }) => {
              setQuery(target.value);
              setTurn(0);
              go(search(files, target.value)[0]);
            }}
            onKeyDown={({ key, shiftKey }) => {
              if (key === 'Enter') goToMatch(shiftKey ? -1 : 1);
              if (key === 'Escape') scroller.current?.focus();
            }}
          />
          <span className="figure" role="status">
            {query && (match ? `${number(turn + 1)} of ${number(matches.length)}` : 'No match')}
          </span>
          <IconButton icon="back" label="Previous match" onClick={() => goToMatch(-1)} />
          <IconButton icon="forward" label="Next match" onClick={() => goToMatch(1)} />
        </div>

        <div ref={scroller} className="diff virtual" aria-busy={isStale} {...SCROLLS}>
          {files.length === 0 && (
            <Empty>
              <Message text={failure ?? 'No file changed.'} />
            </Empty>
          )}
          <ul aria-label="Diff" style={{ height: rows.length * ROW_HEIGHT }}>
            {rowsIn(viewport, ROW_HEIGHT, rows.length).map((position) => {
              const { file, line } = rows[position] as Row;
              const isMatch = file === match?.file && line === match.line;

              return (
                <li
                  key={position}
                  aria-current={isMatch || (line !== undefined && line === spot?.line)}
                  style={{ top: position * ROW_HEIGHT }}
                >
                  {line ? (
                    <Line
                      {...{ line, query }}
                      onComment={canTellLead && (() => setSpot({ ...change, file, line }))}
                    />
                  ) : (
                    <FileHeader
                      {...{ file, query }}
                      isOpen={isOpen(file)}
                      onToggle={() => setOpen(file, !isOpen(file))}
                    />
                  )}
                </li>
              );
            })}
          </ul>
        </div>
        {spot && <Comment spot={spot} onClose={() => setSpot(undefined)} />}
      </div>
    </div>
  );
}

function linesOf({ isCut, lines, path }: DiffFile, { from, to }: Change): DiffFile['lines'] {
  const command = `git diff ${from.slice(0, 10)} ${to.slice(0, 10)} -- ${shellQuoted(path)}`;
  return isCut ? [{ kind: 'note', text: `Too large to show here: ${command}` }] : lines;
}

/** The row of another change that is nearest to one that was in sight, or else the first. */
function sameAs(was: Row | undefined, rows: Row[]): Row | undefined {
  const inFile = rows.filter(({ file }) => file.path === was?.file.path);
  const { text, before } = was?.line ?? {};

  return (
    inFile.find(({ line }) => line?.text === text && line?.before === before) ??
    inFile[0] ??
    rows[0]
  );
}
