import { type Settings, waitsForAPerson } from '../../machines/shared/settings.ts';
import { listOf } from '../../machines/shared/text.ts';
import { pathRules } from './paths.ts';

/** What an agent would otherwise spend calls on finding out. */
export function limitsBriefing(settings: Settings): string {
  const paths = pathRules(settings.deny).map(({ text }) => text);
  const allowed = settings.allow.length > 0 ? ` beyond ${listOf(settings.allow, 20)}` : '';

  return [
    !waitsForAPerson(settings) &&
      `This run began unattended, so nobody can grant a permission${allowed}.`,
    paths.length > 0 &&
      `The user's rules close these paths to your tools and commands, but not to the check: ${listOf(paths, 20)}.`,
  ]
    .filter(Boolean)
    .join(' ');
}
