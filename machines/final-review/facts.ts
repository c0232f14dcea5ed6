import { settingsOf, the } from '../shared/select.ts';
import type { View } from '../shared/view.ts';
import type { FinalReviewFacts } from './types.ts';

export function finalReviewFacts(view: View): FinalReviewFacts {
  const { leadModel, lead } = settingsOf(view);
  const { earlierReviews } = the(view, 'run').context;

  return { model: leadModel, hasModelLead: lead === 'model', earlierReviews };
}
