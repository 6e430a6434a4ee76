// Package metrics reports a server's work to Prometheus. No other package knows of Prometheus, and no label
// holds anything that a client chose.
package metrics

import (
	"cmp"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"mend/internal/model"
)

// Metrics is one server's numbers. It is safe for concurrent use.
type Metrics struct {
	registry   *prometheus.Registry
	operations *prometheus.HistogramVec
}

// New returns metrics that include those of the Go runtime and the process.
func New() *Metrics {
	m := &Metrics{
		registry: prometheus.NewRegistry(),
		operations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "mend_operation_duration_seconds",
			Help:    "How long SSH operations and web requests took.",
			Buckets: []float64{.001, .005, .025, .1, .25, 1, 2.5, 10, 60, 300},
		}, []string{"door", "operation", "result"}),
	}
	m.registry.MustRegister(m.operations, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// Observe records a finished operation. operation must come from a fixed set of names, such as the patterns of routes.
func (m *Metrics) Observe(door model.Door, operation string, took time.Duration, failure model.ErrorKind) {
	m.operations.WithLabelValues(string(door), operation, cmp.Or(string(failure), "ok")).Observe(took.Seconds())
}

// CountArchives registers the counter of built archives, whose value each scrape gets from built. Call it at most once.
func (m *Metrics) CountArchives(built func() int64) {
	m.registry.MustRegister(prometheus.NewCounterFunc(prometheus.CounterOpts{
		Name: "mend_archives_built_total",
		Help: "Archives that were built because the cache lacked a sound one.",
	}, func() float64 { return float64(built()) }))
}

// MeasureSearchIndex registers the gauge of the search index's size, whose value each scrape gets from size. Call it at most once.
func (m *Metrics) MeasureSearchIndex(size func() model.Size) {
	m.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "mend_search_index_bytes",
		Help: "The memory that the search index takes.",
	}, func() float64 { return float64(size()) }))
}

// Handler serves GET /metrics to anyone.
func (m *Metrics) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{}))
	return mux
}
