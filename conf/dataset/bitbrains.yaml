# The first 200 machines of GWA-T-12's fastStorage trace. Its "ms" are seconds.
source: download
name: bitbrains
url: https://raw.githubusercontent.com/mithileshkrsinghniitians/cloud-workload-prediction/c3202aa77af7ba11f5fbb048c629584553a54019/data/raw/fastStorage/2013-8
files: bitbrains.txt
time_column: Timestamp [ms]
id_column: []
channels: ["CPU usage [%]", "Memory usage [KB]"]
timezone: Europe/Amsterdam
resample: h
aggregate: mean
domain: Web/CloudOps
description: Hourly mean CPU and memory usage of one virtual machine in a Dutch data centre.
country: NL
context: 96
horizon: 96
season: 24
