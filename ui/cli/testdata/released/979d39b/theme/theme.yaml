# Every way to write a colour. muted is left to the base.
version: 1
base: light
colours:
  text: default
  border: "#ABC"
  accent: "#d33682"
  ok: 2
  warning: 214
colors:
  danger: 160
  selected: "#eee8d5"
  selected-text: 0
