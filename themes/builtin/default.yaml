description: For the terminal's own background, dark or light, and any number of colours
# Blue is too dark on black and yellow too pale on white, so words use neither.
background: default
text: default
muted: dim
border: bright-black
title: bold
accent: bold bright-blue
header: bold
selected: reverse
badge: black on yellow
good: green
warning: yellow
critical: bold red
chart1: green
chart2: bright-blue
chart3: cyan
overlay: magenta
