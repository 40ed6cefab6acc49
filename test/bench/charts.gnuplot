# Draws the manual's charts from the benchmark's output in the current folder.
set datafile separator "\t"
set border 3 linecolor "#666666"
set tics nomirror

if (system("ls | grep -c ^memory.tsv") eq "1") {
  set terminal svg size 720,520 font "sans,13" background "white"
  set output "accuracy.svg"
  set title "Measured against predicted error rate"
  set xlabel "predicted"
  set ylabel "measured"
  set logscale xy
  set format xy "10^{%T}"
  set xrange [3e-7:0.5]
  set yrange [3e-7:0.5]
  set key top left
  plot x title "equal" linecolor "#999999", \
    for [kind=0:3] "accuracy.tsv" index kind using 1:2 title columnheader(1) \
      pointtype 2 * kind + 2 pointsize 0.9

  set terminal svg size 720,440 font "sans,13" background "white"
  set output "memory.svg"
  set title "Memory at 1%, from a first capacity of 10,000"
  set xlabel "keys"
  set ylabel "bits per key"
  set format y "%g"
  set xrange [1e4:1e7]
  set yrange [8:200]
  set ytics (10, 15, 20, 30, 50, 100, 150)
  set grid ytics
  set key below
  plot for [kind=0:*] "memory.tsv" index kind using 1:2 title columnheader(1) with lines linewidth 2
}

if (system("cut -f 3 ratios.tsv | grep . | uniq | wc -l") ne "4") { exit }  # Not all were measured.
reset
set datafile separator "\t"
set border 3 linecolor "#666666"
set tics nomirror
set terminal svg size 960,720 font "sans,13" background "white"
set output "performance.svg"
set multiplot layout 2,2 title "How many times as fast as Boost.Bloom, at 1%" font ",16"
set xrange [0:4]
set yrange [11.7:-0.7]
set xtics 1
set ytics scale 0
set style fill solid 0.85 noborder
set arrow from 1, graph 0 to 1, graph 1 nohead dashtype 2 front
unset key
array titles[4] = ["64-bit keys, one at a time", "64-bit keys, batches", "URLs, one at a time", "URLs, batches"]
do for [panel=1:4] {
  set title titles[panel]
  plot "ratios.tsv" index panel - 1 using ($2 / 2):0:($2 / 2):(0.36):($2 < 1 ? 0xc8553d : 0x2f6690):ytic(1) \
      with boxxyerror linecolor rgb variable, \
    "" index panel - 1 using ($2 < 1 ? 1 : $2 > 3.5 ? 3.5 : $2):0:(sprintf("%.2f", $2)) with labels left offset 0.4, 0
}
unset multiplot
