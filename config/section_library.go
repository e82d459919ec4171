package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Library is one entry of the library section.
type Library struct {
	Dir         string `key:"dir" rule:"path" is:"filled" doc:"Folder of the documents. All in it, apart from hidden files, is shown to whoever may use the library."`
	Description string `key:"description" rule:"line" doc:"What the documents are about. The model chooses the skill by it."`
}

// Embeddings is the embeddings section. It is on when Model is set.
type Embeddings struct {
	Endpoint
	Dimensions int    `key:"dimensions" default:"0" min:"0" max:"16384" doc:"Length of the vectors, for a model that offers a choice; 0 lets the model choose."`
	History    bool   `key:"history" default:"false" doc:"Also embed a chat's messages, when its history is searched."`
	Price      *Price `key:"price" doc:"What a million tokens cost, in budget.currency; only input is needed."`
}

func (e *Embeddings) derive(main Endpoint) {
	if e.inherit(main); e.Price != nil {
		e.Price.Output = cmp.Or(e.Price.Output, new(0.0))
	}
}

func (c *Config) checkLibraries(f *findings) {
	f.add(c.Embeddings.History && c.Embeddings.Model == "", "embeddings.history", "needs embeddings.model")
	for _, name := range slices.Sorted(maps.Keys(c.Library)) {
		f.add(c.Library[name].Dir == "", "library."+name, "needs a dir")
		checkPrefixes := func(section string, others []string) {
			for _, other := range others {
				f.add(strings.HasPrefix(name+"_", other+"_"), "library."+name, "needs another name: tools that start with "+other+"_ are those of "+section+"."+other)
			}
		}
		checkPrefixes("mcp", slices.Sorted(maps.Keys(c.MCP)))
		checkPrefixes("apis", slices.Sorted(maps.Keys(c.APIs)))
	}
}
