package search

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"slices"
	"sync"

	"skillgate/internal/store"
)

const (
	// maxCompared is how many vectors are read whole, of those whose sketches are nearest.
	maxCompared = 300
	// maxByMeaning is how many are returned, and minSimilarity the cosine below which a text is about something else.
	maxByMeaning  = 20
	minSimilarity = 0.15
)

// Vector is an embedding with a signed byte for each dimension. It is a stored format.
type Vector []byte

// Quantize scales a vector so that its largest dimension just fits a byte.
func Quantize(values []float32) Vector {
	largest := math.SmallestNonzeroFloat32
	for _, value := range values {
		largest = max(largest, math.Abs(float64(value)))
	}
	vector := make(Vector, len(values))
	for i, value := range values {
		vector[i] = byte(int8(math.Round(float64(value) / largest * math.MaxInt8)))
	}
	return vector
}

// sketch has a bit for each positive dimension, padded to whole words. Vectors that are alike differ in few of them.
func (v Vector) sketch() []byte {
	sketch := make([]byte, (len(v)+63)/64*8)
	for i, value := range v {
		if int8(value) > 0 {
			sketch[i/8] |= 1 << (i % 8)
		}
	}
	return sketch
}

func (v Vector) cosine(other Vector) float64 {
	var dot, own, others int
	for i := range min(len(v), len(other)) {
		a, b := int(int8(v[i])), int(int8(other[i]))
		dot, own, others = dot+a*b, own+a*a, others+b*b
	}
	return float64(dot) / math.Sqrt(max(float64(own)*float64(others), 1))
}

// Vectors are one owner's rows in a table of embeddings, which has the columns id, item, model, sketch and vector.
// The sketches are read once and kept, so a value that is used again reads only what is new.
type Vectors struct {
	// Column is the one that holds Owner.
	Table, Column, Owner string
	// Newest is the most that are searched.
	Newest int

	mu       sync.Mutex
	model    string
	ids      []int64
	sketches []byte
}

func (v *Vectors) rows() string { return ` FROM ` + v.Table + ` WHERE ` + v.Column + ` = $1 ` }

// Put stores an item's vector in place of any other. One owner's must be stored under a lock, so that their ids rise in order of commit.
func (v *Vectors) Put(t *store.Tx, item, model string, vector Vector) error {
	if err := v.Delete(t, item); err != nil {
		return err
	}
	return t.Exec(`INSERT INTO `+v.Table+` (`+v.Column+`, item, model, sketch, vector) VALUES ($1, $2, $3, $4, $5)`,
		v.Owner, item, model, vector.sketch(), []byte(vector))
}

// Delete removes an item's vector, if it has one.
func (v *Vectors) Delete(t *store.Tx, item string) error {
	return t.Exec(`DELETE`+v.rows()+`AND item = $2`, v.Owner, item)
}

// ErrOtherModel says that a question's vector is of another length than the stored ones.
var ErrOtherModel = errors.New("the stored vectors are another model's")

// Nearest returns the items that are closest in meaning to a question, best first.
func (v *Vectors) Nearest(q store.Queries, postgres bool, model string, question Vector) ([]string, error) {
	var oldest []byte
	if found, err := store.Found(q.Row(`SELECT vector`+v.rows()+`AND model = $2 ORDER BY id LIMIT 1`, v.Owner, model).Scan(&oldest)); !found {
		return nil, err
	} else if len(oldest) != len(question) {
		return nil, ErrOtherModel
	}
	ids, err := v.nearestSketches(q, model, question.sketch())
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	type near struct {
		item       string
		similarity float64
	}
	var all []near
	among, list := Among(postgres, "$1", ids)
	err = q.Each(func(row store.Scanner) error {
		var owner, item string
		var vector []byte
		err := row.Scan(&owner, &item, &vector)
		if owner == v.Owner {
			all = append(all, near{item, question.cosine(vector)})
		}
		return err
	}, `SELECT `+v.Column+`, item, vector FROM `+v.Table+` WHERE id`+among, list)
	if len(all) < len(ids)*3/4 { // the sketches of deleted rows crowd out the others
		v.Forget()
	}
	slices.SortFunc(all, func(a, b near) int { return cmp.Compare(b.similarity, a.similarity) })
	var items []string
	for _, n := range all[:min(len(all), maxByMeaning)] {
		if n.similarity >= minSimilarity {
			items = append(items, n.item)
		}
	}
	return items, err
}

// Prepare reads the sketches, if none are in memory, so that the first search need not.
func (v *Vectors) Prepare(q store.Queries, model string) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if len(v.ids) > 0 {
		return nil
	}
	var newest []byte
	if found, err := store.Found(q.Row(`SELECT sketch`+v.rows()+`AND model = $2 ORDER BY id DESC LIMIT 1`, v.Owner, model).Scan(&newest)); !found {
		return err
	}
	return v.load(q, model, len(newest))
}

// Forget drops the sketches from memory.
func (v *Vectors) Forget() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.ids, v.sketches = nil, nil
}

// load reads the sketches that are new. It passes over those of another size, which a server gave under the same model's name.
func (v *Vectors) load(q store.Queries, model string, size int) error {
	if model != v.model || len(v.sketches) != len(v.ids)*size {
		v.model, v.ids, v.sketches = model, nil, nil
	}
	known, after := len(v.ids), int64(0)
	if known > 0 {
		after = slices.Max(v.ids)
	}
	var id int64
	var sketch []byte
	err := q.Each(func(row store.Scanner) error {
		err := row.Scan(&id, &sketch)
		if len(sketch) == size {
			v.ids, v.sketches = append(v.ids, id), append(v.sketches, sketch...)
		}
		return err
	}, `SELECT id, sketch`+v.rows()+`AND model = $2 AND id > $3 ORDER BY id DESC LIMIT $4`, v.Owner, model, after, v.Newest)
	if err != nil {
		v.ids, v.sketches = v.ids[:known], v.sketches[:known*size]
	}
	return err
}

func (v *Vectors) nearestSketches(q store.Queries, model string, question []byte) ([]int64, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	size := len(question)
	if err := v.load(q, model, size); err != nil {
		return nil, err
	}
	// Each key is a distance, and below it an index.
	keys := make([]uint64, len(v.ids))
	for i := range keys {
		sketch, distance := v.sketches[i*size:], 0
		for at := 0; at < size; at += 8 {
			distance += bits.OnesCount64(binary.LittleEndian.Uint64(sketch[at:]) ^ binary.LittleEndian.Uint64(question[at:]))
		}
		keys[i] = uint64(distance)<<32 | uint64(i)
	}
	slices.Sort(keys)
	ids := make([]int64, min(len(keys), maxCompared))
	for i := range ids {
		ids[i] = v.ids[uint32(keys[i])]
	}
	return ids, nil
}
