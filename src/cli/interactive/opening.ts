import { listOf, type Preview } from '../../index.ts';
import { money, paint } from '../output/text.ts';
import { labelled, printable } from './lines.ts';

function commandText(
  inForce: string | null | undefined,
  source: string | undefined,
  detected: string | undefined,
  flag: string,
) {
  if (inForce) return source ? `${inForce} (detected from ${source})` : inForce;
  return detected
    ? `${detected} (detected; in force once you approve it, or /${flag})`
    : `none${flag === 'check' ? ', so the result will be unverified' : ''}; /${flag} COMMAND sets one`;
}

export function unsavedText(paths: string[], areIncluded: boolean): string {
  const fate = areIncluded ? 'taken along' : 'left out; --include-unsaved takes edits along';
  return `${listOf(paths, 10)} (${fate})`;
}

/** What a run would start from, before anything is spent. */
export function openingRows(
  { root, base, unsaved, detected, settings }: Preview,
  includeUnsaved: boolean,
  width: number,
) {
  const { setup, check, leadModel, model, budget } = settings;
  const facts: [string, string][] = [
    ['Base', base ? `${base.slice(0, 8)}, your last commit` : 'an empty commit'],
    ['Set-up', commandText(setup?.command, settings.detected?.setup, detected.setup, 'setup')],
    ['Check', commandText(check, settings.detected?.check, detected.check, 'check')],
    ['Models', `${leadModel} leads, ${model} works`],
    ['Cap', money(budget)],
  ];
  if (unsaved.length > 0) facts.splice(1, 0, ['Unsaved', unsavedText(unsaved, includeUnsaved)]);

  return [
    `${paint('bold', 'Partitur')} ${paint('dim', printable(root))}`,
    ...labelled(facts, width),
  ];
}
