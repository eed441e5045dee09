description: No colour, only bold, dim and reverse
background: default
text: default
muted: dim
border: dim
title: bold
accent: bold
header: bold
selected: reverse
badge: bold reverse
good: default
warning: bold
critical: bold
chart1: default
chart2: default
chart3: default
overlay: bold
