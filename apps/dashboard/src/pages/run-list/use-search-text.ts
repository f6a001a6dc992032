import { useState } from "react";
import { useLocation, useNavigationType } from "react-router";

/**
 * The text of a field that replaces a parameter of the address. The address follows a moment later, which is too
 * late for a field that is being typed in, so it counts only when the reader has gone to it.
 */
export function useSearchText(inAddress: string): [string, (text: string) => void] {
  const { key } = useLocation();
  const [typed, setTyped] = useState({ key, text: inAddress });
  const isTyping = useNavigationType() === "REPLACE" || typed.key === key;
  return [isTyping ? typed.text : inAddress, (text) => setTyped({ key, text })];
}
