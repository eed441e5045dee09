// Package ui is the terminal dashboard. It turns keys into questions for a Source, and draws the answers.
// It does no arithmetic on metrics.
//
// # How a screen comes about
//
// The root (dashboard) routes, and each view owns its state. After every message:
//
//  1. The root makes a frame: a read-only picture of the snapshot, the scope, the time and the palette.
//  2. The view lays itself out in the frame, and returns its needs.
//  3. If the needs differ from the last questions, the root asks the Source: first for a snapshot, then for the
//     queries that go with it, such as charts. Each answer is a new message, so keys never wait for the Source.
//  4. The view draws on a canvas, and Bubble Tea sends the terminal what has changed.
//
// A key runs an action. An action changes its owner's state, and returns an intent for anything else,
// such as opening an instance or going to a time. Only the root carries out intents.
//
// The charts mark stretches of time on their axis. A new kind of stretch is one more function in stretchKinds.
//
// The one thing that views share is the list of instances: the Overview and Raw have the same order,
// filter and selection.
//
// # Files
//
// Read contract_view.go, then view_engine.go (the smallest view), then root.go.
//
//	ui.go        the exported names: Source, Options and Run
//	terminal.go  running Bubble Tea, signals, and a terminal that goes away
//	contract_*   what passes between the root and a view: view, needs, frame, subject, action and intent
//	root*        the root: routing messages and input, asking the Source, putting the screen together
//	feed*        the questions to the Source, their answers, and the verdict on each snapshot
//	control_*    what the user sets for every view: scope, time, spans, theme and recording
//	views.go     the list of views
//	view_*       the views; GPU and Host are two declarations of view_devices
//	overlay_*    what lies over a view: the help and the column chooser
//	bar_*        the rows around a view: header, timeline, tabs, prompt and notice
//	widget_*     what views are made of: tables, grids of charts, sheets, summary lines and trouble lines
//	draw_*       bands of rows, styled lines, the palette and its gradients, figures and marks
//
// Package internal/screen/canvas clips, cleans text and maps it to ASCII, so no code here has to.
// Package internal/screen/chart draws plots, histograms, heatmaps and meters on it.
//
// The screens in testdata are rewritten by: go test ./ui -update
package ui
