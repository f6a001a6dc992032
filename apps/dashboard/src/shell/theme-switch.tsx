import { Monitor, Moon, Sun } from "lucide-react";
import { type ReactNode, useState } from "react";
import { IconButton } from "../ui/controls/button.tsx";
import { applyTheme, savedTheme } from "./theme.ts";

const THEMES = {
  system: { icon: Monitor, next: "light" },
  light: { icon: Sun, next: "dark" },
  dark: { icon: Moon, next: "system" },
} as const;

export function ThemeSwitch(): ReactNode {
  const [theme, setTheme] = useState(savedTheme);
  const { icon, next } = THEMES[theme];
  const change = (): void => {
    applyTheme(next);
    setTheme(next);
  };
  return <IconButton icon={icon} label={`Theme: ${theme}. Change to ${next}`} onClick={change} />;
}
