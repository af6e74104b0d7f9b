import { address } from "./addresses.js";

export const UNREACHABLE = "The server does not answer.";

export async function request(path, parameters = {}, options = {}) {
  const response = await fetch(address(path, parameters), options).catch((error) => {
    if (error.name === "AbortError") throw error;
    dispatchEvent(new Event("unanswered"));
    throw new Error(UNREACHABLE);
  });
  const isJson = response.headers.get("content-type") === "application/json";
  const answer = isJson ? await response.json() : { error: "The server failed. See its terminal." };
  if (!response.ok) throw new Error(answer.error);
  return answer;
}
