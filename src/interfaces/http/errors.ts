import type { ErrorHandler } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { BadInput, Refusal } from '../../core/errors.ts';
import { log } from '../../platform/system/log.ts';

/** Every failure is `{ "error": … }`, under the status that matches the CLI's exit status. */
export const answerError: ErrorHandler = (error, { json }) => {
  const body = { error: error.message };
  if (error instanceof HTTPException) return json(body, error.status);
  if (error instanceof BadInput) return json(body, 400);
  if (error instanceof Refusal) return json(body, 409);
  log(String(error.stack));
  return json(body, 500);
};
