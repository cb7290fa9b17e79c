# bash completion for kernav. `make manual` writes the generated parts.

# Sets `options` to words of the forms --switch, --option=, --option=/ (a path) and --option=one,two,
_kernav_options() {
    case $1 in
    # begin generated bash options
    '') options='
        --filter=
        --range=
        --filter-a=
        --filter-b=
        --range-a=
        --range-b=
        --view=overview.summary,overview.steps,overview.gaps,overview.ranks,overview.path,timeline,ops.table,ops.tree,ops.flame,ops.charts,ops.roofline,hlo.instructions,hlo.modules,hlo.passes,kernels.table,kernels.events,counters.table,counters.versions,counters.metrics,counters.advice,counters.source,layers.parts,layers.stack,layers.each,kernels.sql,memory.live,memory.oom,memory.static,memory.pools,memory.segments,memory.copies,memory.both,compare.summary,compare.sequence,compare.differences,compare.fusions,compare.host,compare.counters,compare.timelines,compare.hlo,compare.layers,compare.runs,
        --cursor=
        --keys=/
        --top=
        --collective=
        --module=
        --method=hybrid,name,sequence,
        --metric=time,throughput,efficiency,
        --cost=
        --threshold=
        --peak-tflops=
        --peak-bandwidth=
        --format=text,json,csv,html,
        --output=/
        --sort=
        --columns=
        --limit=
        --table=
        --width=
        --ascii
        --with=/
        --with-a=/
        --with-b=/
        --step=
        --ranks=
        --load-range=
        --threads=
        --max-memory=
        --help
        --version' ;;
    'summary') options='
        --filter=
        --range=
        --view=summary,
        --peak-tflops=
        --peak-bandwidth=
        --format=text,json,csv,html,
        --output=/
        --sort=
        --columns=
        --limit=
        --table=
        --width=
        --ascii
        --with=/
        --step=
        --ranks=
        --load-range=
        --threads=
        --max-memory=
        --help
        --version' ;;
    'steps') options='
        --filter=
        --range=
        --view=steps,
        --group-by=
        --format=text,json,csv,html,
        --output=/
        --sort=
        --columns=
        --limit=
        --table=
        --width=
        --ascii
        --with=/
        --step=
        --ranks=
        --load-range=
        --threads=
        --max-memory=
        --help
        --version' ;;
    'gaps') options='
        --filter=
        --range=
        --view=gaps,
        --group-by=
        --format=text,json,csv,html,
        --output=/
        --sort=
        --columns=
        --limit=
        --table=
        --width=
        --ascii
        --with=/
        --step=
        --ranks=
        --load-range=
        --threads=
        --max-memory=
        --help
        --version' ;;
    'ranks') options='
        --filter=
        --range=
        --view=ranks,
        --group-by=
        --format=text,json,csv,html,
        --output=/
        --sort=
        --columns=
        --limit=
        --table=
        --width=
        --ascii
        --with=/
        --step=
        --ranks=
        --load-range=
        --threads=
        --max-memory=
        --help
        --version' ;;
    'path') options='
        --filter=
        --range=
        --view=path,
        --format=text,json,csv,html,
        --output=/
        --sort=
        --columns=
        --limit=
        --table=
        --width=
        --ascii
        --with=/
        --step=
        --ranks=
        --load-range=
        --threads=
        --max-memory=
        --help
        --version' ;;
    'ops') options='
        --filter=
        --range=
        --view=table,tree,flame,charts,roofline,
        --group-by=
        --top=
        --collective=
        --peak-tflops=
        --peak-bandwidth=
        --format=text,json,csv,html,
        --output=/
        --sort=
        --columns=
        --limit=
        --table=
        --width=
        --ascii
        --with=/
        --step=
        --ranks=
        --load-range=
        --threads=
        --max-memory=
        --help
        --version' ;;
    'hlo') options='
        --filter=
        --range=
        --view=instructions,modules,passes,
        --module=
        --format=text,json,csv,html,
        --output=/
        --sort=
        --columns=
        --limit=
        --table=
        --width=
        --ascii
        --with=/
        --step=
        --ranks=
        --load-range=
        --threads=
        --max-memory=
        --help
        --version' ;;
    'kernels') options='
        --filter=
        --range=
        --view=table,
        --group-by=
        --peak-tflops=
        --peak-bandwidth=
        --format=text,json,csv,html,
        --output=/
        --sort=
        --columns=
        --limit=
        --table=
        --width=
        --ascii
        --with=/
        --step=
        --ranks=
        --load-range=
        --threads=
        --max-memory=
        --help
        --version' ;;
    'events') options='
        --filter=
        --range=
        --view=events,
        --group-by=
        --format=text,json,csv,html,
        --output=/
        --sort=
        --columns=
        --limit=
        --table=
        --width=
        --ascii
        --with=/
        --step=
        --ranks=
        --load-range=
        --threads=
        --max-memory=
        --help
        --version' ;;
    'counters') options='
        --filter=
        --range=
        --view=table,versions,metrics,advice,source,
        --group-by=
        --format=text,json,csv,html,
        --output=/
        --sort=
        --columns=
        --limit=
        --table=
        --width=
        --ascii
        --with=/
        --step=
        --ranks=
        --load-range=
        --threads=
        --max-memory=
        --help
        --version' ;;
    'layers') options='
        --filter=
        --range=
        --view=parts,stack,each,
        --format=text,json,csv,html,
        --output=/
        --sort=
        --columns=
        --limit=
        --table=
        --width=
        --ascii
        --with=/
        --step=
        --ranks=
        --load-range=
        --threads=
        --max-memory=
        --help
        --version' ;;
    'memory') options='
        --filter=
        --range=
        --filter-a=
        --filter-b=
        --range-a=
        --range-b=
        --view=pools,live,oom,static,segments,
        --group-by=
        --pool=
        --at=
        --format=text,json,csv,html,
        --output=/
        --sort=
        --columns=
        --limit=
        --table=
        --width=
        --ascii
        --with=/
        --with-a=/
        --with-b=/
        --step=
        --ranks=
        --load-range=
        --threads=
        --max-memory=
        --help
        --version' ;;
    'copies') options='
        --filter=
        --range=
        --view=copies,
        --format=text,json,csv,html,
        --output=/
        --sort=
        --columns=
        --limit=
        --table=
        --width=
        --ascii
        --with=/
        --step=
        --ranks=
        --load-range=
        --threads=
        --max-memory=
        --help
        --version' ;;
    'compare analyze') options='
        --filter=
        --range=
        --filter-a=
        --filter-b=
        --range-a=
        --range-b=
        --view=summary,differences,host,
        --method=hybrid,name,sequence,
        --metric=time,throughput,efficiency,
        --cost=
        --fail-above=
        --fail-above-memory=
        --peak-tflops=
        --peak-bandwidth=
        --format=text,json,csv,html,
        --output=/
        --sort=
        --columns=
        --limit=
        --table=
        --width=
        --ascii
        --with=/
        --with-a=/
        --with-b=/
        --step=
        --ranks=
        --load-range=
        --threads=
        --max-memory=
        --help
        --version' ;;
    'compare align') options='
        --filter=
        --range=
        --filter-a=
        --filter-b=
        --range-a=
        --range-b=
        --view=sequence,
        --method=hybrid,name,sequence,
        --format=text,json,csv,html,
        --output=/
        --sort=
        --columns=
        --limit=
        --table=
        --width=
        --ascii
        --with=/
        --with-a=/
        --with-b=/
        --step=
        --ranks=
        --load-range=
        --threads=
        --max-memory=
        --help
        --version' ;;
    'compare fusion') options='
        --filter=
        --range=
        --filter-a=
        --filter-b=
        --range-a=
        --range-b=
        --view=fusions,
        --method=hybrid,name,sequence,
        --threshold=
        --format=text,json,csv,html,
        --output=/
        --sort=
        --columns=
        --limit=
        --table=
        --width=
        --ascii
        --with=/
        --with-a=/
        --with-b=/
        --step=
        --ranks=
        --load-range=
        --threads=
        --max-memory=
        --help
        --version' ;;
    'compare counters') options='
        --filter=
        --range=
        --filter-a=
        --filter-b=
        --range-a=
        --range-b=
        --view=counters,
        --format=text,json,csv,html,
        --output=/
        --sort=
        --columns=
        --limit=
        --table=
        --width=
        --ascii
        --with=/
        --with-a=/
        --with-b=/
        --step=
        --ranks=
        --load-range=
        --threads=
        --max-memory=
        --help
        --version' ;;
    'compare hlo') options='
        --filter=
        --range=
        --filter-a=
        --filter-b=
        --range-a=
        --range-b=
        --view=hlo,
        --module=
        --format=text,json,csv,html,
        --output=/
        --sort=
        --columns=
        --limit=
        --table=
        --width=
        --ascii
        --with=/
        --with-a=/
        --with-b=/
        --step=
        --ranks=
        --load-range=
        --threads=
        --max-memory=
        --help
        --version' ;;
    'compare layers') options='
        --filter=
        --range=
        --filter-a=
        --filter-b=
        --range-a=
        --range-b=
        --view=layers,
        --format=text,json,csv,html,
        --output=/
        --sort=
        --columns=
        --limit=
        --table=
        --width=
        --ascii
        --with=/
        --with-a=/
        --with-b=/
        --step=
        --ranks=
        --load-range=
        --threads=
        --max-memory=
        --help
        --version' ;;
    'compare runs') options='
        --filter=
        --range=
        --view=runs,
        --method=hybrid,name,sequence,
        --fail-above=
        --fail-above-memory=
        --format=text,json,csv,html,
        --output=/
        --sort=
        --columns=
        --limit=
        --table=
        --width=
        --ascii
        --with=/
        --step=
        --ranks=
        --load-range=
        --threads=
        --max-memory=
        --help
        --version' ;;
    'what-if') options='
        --filter=
        --range=
        --scale=
        --no-wait=
        --format=text,json,csv,html,
        --output=/
        --sort=
        --columns=
        --limit=
        --table=
        --width=
        --ascii
        --with=/
        --step=
        --ranks=
        --load-range=
        --threads=
        --max-memory=
        --help
        --version' ;;
    'export') options='
        --filter=
        --range=
        --group-by=
        --format=json,folded,
        --output=/
        --with=/
        --step=
        --ranks=
        --load-range=
        --threads=
        --max-memory=
        --help
        --version' ;;
    'sql') options='
        --filter=
        --range=
        --filter-a=
        --filter-b=
        --range-a=
        --range-b=
        --module=
        --method=hybrid,name,sequence,
        --peak-tflops=
        --peak-bandwidth=
        --format=text,json,csv,html,
        --output=/
        --sort=
        --columns=
        --limit=
        --table=
        --width=
        --ascii
        --with=/
        --with-a=/
        --with-b=/
        --step=
        --ranks=
        --load-range=
        --threads=
        --max-memory=
        --help
        --version' ;;
    # end generated
    esac
}

_kernav() {
    # begin generated bash commands
    local commands=(
        'summary'
        'steps'
        'gaps'
        'ranks'
        'path'
        'ops'
        'hlo'
        'kernels'
        'events'
        'counters'
        'layers'
        'memory'
        'copies'
        'compare analyze'
        'compare align'
        'compare fusion'
        'compare counters'
        'compare hlo'
        'compare layers'
        'compare runs'
        'what-if'
        'export'
        'sql')
    # end generated
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local command='' typed=" ${COMP_WORDS[*]:1:COMP_CWORD-1} " options='' words='' each
    for each in "${commands[@]}"; do
        [[ $typed == " $each "* ]] && command=$each
    done
    _kernav_options "$command"

    # bash splits --format=json into three words.
    [[ $word == = ]] && word=''
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $previous == -o ]] && previous=--output
    for each in $options; do
        if [[ $each == "$previous="* ]]; then
            each=${each#*=}
            [[ $each == / ]] || compopt +o default 2>/dev/null
            mapfile -t COMPREPLY < <(compgen -W "${each//[,\/]/ }" -- "$word")
            return
        fi
        [[ $word == -* ]] && words+=" ${each%%=*}"
    done

    for each in "${commands[@]}"; do
        if ((COMP_CWORD == 1)); then
            words+=" ${each%% *}"
        elif ((COMP_CWORD == 2)) && [[ $each == "$previous "* ]]; then
            words+=" ${each#* }"
        fi
    done
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
    if ((COMP_CWORD == 1)) && [[ $word != -* ]]; then
        compopt -o filenames 2>/dev/null
        mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$word")
    fi
}

complete -o default -F _kernav kernav
