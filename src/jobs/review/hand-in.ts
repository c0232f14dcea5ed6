import { listed } from '../../../machines/shared/addresses.ts';
import { HAND_IN_A_REVIEW, remarksOf, reviewSchema } from '../../tools/review.ts';
import { TEAMMATES, type Tool, tool } from '../../tools/tool.ts';
import type { ReadAt } from '../../workspace/git/reviewable.ts';
import type { ReviewJob } from '../job.ts';
import { encodeReview } from './findings.ts';

/** A review's `complete_task`. */
export function handInReview(job: ReviewJob, read: ReadAt): Tool {
  return tool({
    name: 'complete_task',
    description: HAND_IN_A_REVIEW,
    schema: reviewSchema,
    offeredTo: TEAMMATES,
    effect: 'team',

    async route({ result: report, findings }, { agent }) {
      const found = await remarksOf(findings, (side, file) => read(job[side], file));
      if ('error' in found) return found;

      const result = encodeReview({ ...found, report });
      return { to: listed.taskOf(agent), request: { type: 'COMPLETE', result } };
    },
  });
}
